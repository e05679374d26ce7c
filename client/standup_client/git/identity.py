"""Which repo a clone's settings name, however git and ssh are set up."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.git.remotes import identity_of, is_forge, ssh_host_of
from standup_client.git.run import try_git


class Remote(NamedTuple):
    """The repo that a remote names."""

    # Where git really fetches from, after `insteadOf`.
    url: str
    # None for a remote that is a local path.
    identity: str | None
    # Why the identity may be wrong, in words for the user.
    doubt: str | None = None


class Settings:
    """The settings of git that apply in one folder, read with one process."""

    def __init__(self, folder: str) -> None:
        # By the remote's name. git fetches from the first URL of each.
        self.urls: dict[str, str] = {}
        # git leaves out the settings of a repo that it distrusts or cannot parse.
        self.is_readable = False
        self._rewrites: dict[str, str] = {}
        self._ssh_command = ""
        fields = try_git(folder, "config", "--list", "--show-scope", "-z").split("\0")
        for scope, entry in zip(fields[::2], fields[1::2]):
            key, _, value = entry.partition("\n")
            section, _, rest = key.partition(".")
            subsection, _, name = rest.rpartition(".")
            if scope == "local":
                self.is_readable = True
            if (section, name) == ("remote", "url") and value:
                self.urls.setdefault(subsection, value)
            elif (section, name) == ("url", "insteadof"):
                self._rewrites.setdefault(value, subsection)
            elif key == "core.sshcommand":
                self._ssh_command = value

    @property
    def main_remote(self) -> str | None:
        """`origin`, or else the first remote in alphabetical order."""
        return "origin" if "origin" in self.urls else min(self.urls, default=None)

    def resolve(self, written: str) -> Remote:
        """The repo behind a URL as it is written in the settings.

        `insteadOf` either expands a shorthand, such as `gh:acme/api`, or sends a real address by
        another route, such as a mirror. Teammates share the real address, and not the route.
        """
        url = self._rewritten(written)
        as_written, as_fetched = identity_of(written), identity_of(url)
        if is_forge(as_written):
            return Remote(url, as_written)
        if is_forge(as_fetched):
            return Remote(url, as_fetched)
        is_real_address = as_written is not None and "." in as_written.partition("/")[0]
        named = written if is_real_address else url
        alias = ssh_host_of(named)
        if alias is None:
            return Remote(url, identity_of(named))

        from standup_client.git.ssh_hosts import UnknownHost, real_host

        try:
            return Remote(url, identity_of(named, real_host(alias, self._ssh_command)))
        except UnknownHost:
            doubt = f'ssh cannot say which host "{alias}" is; "ssh -G" with that name shows why'
            return Remote(url, identity_of(named), doubt)

    def _rewritten(self, url: str) -> str:
        prefixes = [prefix for prefix in self._rewrites if url.startswith(prefix)]
        if not prefixes:
            return url
        longest = max(prefixes, key=len)
        return self._rewrites[longest] + url.removeprefix(longest)
