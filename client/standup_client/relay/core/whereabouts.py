"""Where a session works, and which files its tools have written there."""

from __future__ import annotations

from dataclasses import dataclass, field

from standup_client.git.checkout import Checkout
from standup_client.relay.core.events import Folder, ToolFile

MAX_EDITED = 2000
MAX_VISITED = 20


@dataclass
class Whereabouts:
    # Its worktree, or its folder outside any repo.
    root: str
    # The repo's own folder, which all its worktrees share. Only `change_repo` leaves it.
    repo: str = ""
    # Where hooks last said that it was, and the last such worktree of its own repo.
    cwd: str = ""
    home: str = ""
    # Worktrees of other repos that it has been in.
    visited: tuple[str, ...] = ()
    # By worktree: the paths that its tools wrote, and when.
    edited: dict[str, dict[str, float]] = field(default_factory=dict)
    ran_command_at: float = 0

    @classmethod
    def starting_in(cls, folder: Folder) -> Whereabouts:
        repo = folder.checkout.common_dir if folder.checkout else ""
        return cls(folder.root, repo, cwd=folder.root, home=folder.root)

    @property
    def roots(self) -> list[str]:
        """Its own worktree first, and then the others that it has written to."""
        return list(dict.fromkeys([self.root, *self.edited]))

    def enter(self, folder: Folder) -> None:
        """Takes in the folder that a hook names."""
        if not folder.root or folder.root == self.cwd:
            return
        self.cwd = folder.root
        if self.move_to(folder.checkout):
            self.home = folder.root
        elif folder.checkout and folder.root not in self.visited:
            self.visited = (*self.visited, folder.root)[:MAX_VISITED]

    def change_repo(self, folder: Folder) -> None:
        """Goes to this folder if it is in another repo. The one that it leaves has been visited."""
        if folder.checkout is None or self.repo in ("", folder.checkout.common_dir):
            return
        self.visited = tuple(dict.fromkeys((self.root, *self.visited)))[:MAX_VISITED]
        self.repo = folder.checkout.common_dir
        self.root = self.cwd = self.home = folder.root
        self.edited = {}

    def move_to(self, checkout: Checkout | None) -> bool:
        """False for what is no worktree of its repo."""
        if checkout is None or self.repo not in ("", checkout.common_dir):
            return False
        if not self.repo and self.root not in ("", checkout.root):
            # The folder that it leaves may lie, untracked, in a repo that shares less.
            self.visited = (self.root, *self.visited)[:MAX_VISITED]
        self.root = checkout.root
        self.repo = checkout.common_dir
        return True

    def leave_removed(self, root: str) -> None:
        if self.root == root and self.home:
            self.root = self.home

    def worktree_of(self, file: ToolFile) -> Checkout | None:
        """A folder that git does not track is a place of its own, so its files are in none."""
        is_own = file.path.startswith(f"{self.root}/")
        if file.checkout and is_own and self._lies_within(file.checkout):
            return None
        return file.checkout

    def locate(self, file: ToolFile) -> tuple[str, str] | None:
        """The worktree of a file and its path there. None for one outside its repo."""
        checkout = self.worktree_of(file)
        if checkout and checkout.common_dir != self.repo and not self._lies_within(checkout):
            return None
        root = checkout.root if checkout else self.root
        prefix = root.rstrip("/") + "/"
        path = file.path.removeprefix(prefix)
        if path == file.path or path.startswith(".git/"):
            return None
        return root, path

    def note_edit(self, root: str, path: str, at: float) -> None:
        edited = self.edited.setdefault(root, {})
        if len(edited) < MAX_EDITED or path in edited:
            edited[path] = at

    def keep_edits(self, root: str, unmerged: dict[str, str], listed_at: float) -> None:
        """Forgets the edits that git no longer lists, unless they came after it looked."""
        edited = self.edited.pop(root, {})
        kept = {path: at for path, at in edited.items() if path in unmerged or at >= listed_at}
        if kept:
            self.edited[root] = kept

    def _lies_within(self, checkout: Checkout) -> bool:
        """Whether it works in a folder of this worktree that git does not track."""
        return not self.repo and self.root.startswith(f"{checkout.root}/")
