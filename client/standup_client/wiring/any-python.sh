# Passes its arguments to the first Python 3.9 or later that runs on this machine.
#
# Wired commands come here when the Python that they name has gone. The search is in a file, and
# not in the commands, because an agent may ask for trust again whenever a command changes.
probe='import sys; assert sys.version_info >= (3, 9); print(sys.executable)'

# An editor that was started from the desktop may have none of the last three on its PATH.
folders=$PATH:/opt/homebrew/bin:/usr/local/bin:/usr/bin

set -f
IFS=:
for folder in $folders; do
  # A relative folder is inside the repo that the agent has open.
  case $folder in /*) ;; *) continue ;; esac
  # A version manager's shim is there even when the version that it stands for is not.
  if [ -x "$folder/python3" ] && python=$("$folder/python3" -IS -c "$probe" </dev/null 2>/dev/null); then
    exec "$python" "$@"
  fi
done
echo "standup: found no Python 3.9 or later; install one as python3" >&2
exit 127
