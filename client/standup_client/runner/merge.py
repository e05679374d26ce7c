"""The merge job: in a scratch worktree, verified, and only then on the base."""

from __future__ import annotations

from standup_client.base.redact import mask
from standup_client.base.text import plain
from standup_client.git.run import GitFailure
from standup_client.runner import excerpts, landing
from standup_client.runner.job import Job
from standup_client.runner.landing import BaseMoved, MergeBlocked
from standup_client.runner.process import Program
from standup_client.runner.protocol import Result
from standup_client.runner.repo import MERGE, Base, contains, find_base, git
from standup_client.runner.settings import Settings
from standup_client.runner.worktrees import Workspace, scratch

MAX_TRIES = 3
MAX_TEST_RUN = 50_000


class Merger:
    def __init__(self) -> None:
        # A merge that waits for the user is tried often, and verified once. By item.
        self._verified: dict[int, tuple[tuple[str, ...], Result]] = {}

    def merge(self, job: Job, settings: Settings) -> Result:
        space = Workspace(job, settings.base_branch)
        try:
            result = self._land(job, settings, space.base.name, space.fork)
        except MergeBlocked as blocked:
            return Result("waiting", str(blocked))
        self._verified.pop(job.item.id, None)
        if result.landed is None:
            return result
        sentences = [result.text]
        if not space.remove_if_landed(result.landed):
            sentences.append(f"{space.folder} is kept, since it holds more than what landed.")
        if space.kept_folder.is_dir():
            sentences.append(f"The files that git ignored are kept in {space.kept_folder}.")
        return result._replace(text=" ".join(sentences))

    def _land(self, job: Job, settings: Settings, name: str, fork: str) -> Result:
        root = job.home.root
        for _ in range(MAX_TRIES):
            if settings.push:
                landing.fetch(root, name)
            try:
                return self._try_to_land(job, settings, find_base(root, name), fork)
            except BaseMoved:
                continue
        raise MergeBlocked(f"{name} moves more often than a merge takes")

    def _try_to_land(self, job: Job, settings: Settings, base: Base, fork: str) -> Result:
        root, sha = job.home.root, job.spec.sha
        if settings.push and base.tip != base.remote:
            raise MergeBlocked(
                f"Push {base.name} first: the runner does not publish your own commits"
            )
        if contains(root, base.tip, sha):
            return Result(
                "merged", f"It is in {base.name}.", sha, landed=_landing_commit(root, base, sha)
            )
        if fork and not base.has(root, fork):
            text = (
                f"{base.name} has been rewritten without commit {fork:.10}, which this work would "
                "bring back. Undo whatever the branch changes that is not part of this item."
            )
            return Result("conflict", text)
        result = self._verified_merge(job, settings, base)
        if result.landed is None:
            return result
        job.raise_if_stopping()
        if not settings.push:
            landing.advance(root, base, result.landed)
            return result._replace(text=f"Merged into {base.name}.")
        landing.push(root, base, result.landed)
        text = f"Merged into {base.name}, and pushed."
        try:
            landing.advance(root, base, result.landed)
        except (MergeBlocked, BaseMoved):
            text += f" Your own {base.name} is in use, so pull it when you are ready."
        return result._replace(text=text)

    def _verified_merge(self, job: Job, settings: Settings, base: Base) -> Result:
        inputs = (base.tip, job.spec.sha, settings.verify)
        known = self._verified.get(job.item.id)
        if known is None or known[0] != inputs:
            known = self._verified[job.item.id] = inputs, _merge_in_scratch(job, settings, base)
        return known[1]


def _merge_in_scratch(job: Job, settings: Settings, base: Base) -> Result:
    sha = job.spec.sha
    # commitlint and its like let "Merge … into …" pass.
    message = f"Merge item {job.item.id} into {base.name}: {job.item.title}"
    with scratch(job, base.tip) as folder:
        try:
            git(folder, *MERGE, "--no-ff", "--commit", "-m", message, sha)
        except GitFailure:
            paths = git(folder, "diff", "--name-only", "--diff-filter=U", "-z").split("\0")[:-1]
            if not paths:
                raise
            return Result("conflict", plain(f"It conflicts with {base.name} in {', '.join(paths)}"))
        landed = git(folder, "rev-parse", "HEAD")
        fault, printed = _verify(job, settings, folder) if settings.verify else ("", "")
    if fault:
        text = f"On its merge with {base.name}, `{mask(settings.verify)}` {fault}."
        return Result("unverified", text, test_run=printed)
    return Result("merged", sha=sha, landed=landed, test_run=printed)


def _verify(job: Job, settings: Settings, folder: str) -> tuple[str, str]:
    """What went wrong, if anything, and the end of what it printed."""
    program = Program(job)
    program.start(["/bin/sh", "-c", settings.verify], folder, settings.environment())
    fault = program.wait(settings.timeout)
    printed = mask(excerpts.read_end(program.output, 2 * MAX_TEST_RUN))
    return fault, excerpts.tail(printed, MAX_TEST_RUN)


def _landing_commit(root: str, base: Base, sha: str) -> str:
    """The commit that brought it into the base."""
    later = git(root, "rev-list", "--ancestry-path", "--topo-order", f"{sha}..{base.tip}").split()
    return later[-1] if later else sha
