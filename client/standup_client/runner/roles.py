"""The jobs that an agent does, and what it takes for each to count."""

from __future__ import annotations

from standup_client.base.redact import mask_keys
from standup_client.git.checkout import place_of
from standup_client.runner import agent, excerpts
from standup_client.runner.job import Job
from standup_client.runner.process import Program
from standup_client.runner.prompt import build_prompt
from standup_client.runner.protocol import MAX_TEXT, Result
from standup_client.runner.repo import commit_of, contains, git
from standup_client.runner.settings import Settings
from standup_client.runner.worktrees import Workspace, leave_out, scratch

MAX_DIFF = 240_000


def work(job: Job, settings: Settings) -> Result:
    """Run the worker. It also writes plans, in the same session and the same worktree."""
    space, session_id = Workspace(job, settings.base_branch), job.spec.session_id
    if not Program(job).pid:
        space.open(session_id)
        if job.spec.behind:
            space.catch_up()
    prompt = build_prompt(job, settings, branch=space.branch, base=space.base.name)
    result = agent.run(job, settings, space.folder, prompt, resume=space.session_id == session_id)
    if result.outcome == "done":
        return _committed(job, space, result)
    return result


def review(job: Job, settings: Settings) -> Result:
    space = Workspace(job, settings.base_branch)
    sha, base = job.spec.sha, space.base
    with scratch(job, sha) as folder:
        leave_out(job.home, folder)
        fork = git(folder, "merge-base", base.tip, sha)
        prompt = build_prompt(
            job, settings, space.describe_ignored(), sha=sha, fork=fork[:12], base=base.name
        )
        result = agent.run(job, settings, folder, prompt)
    return result._replace(sha=sha)


def _committed(job: Job, space: Workspace, result: Result) -> Result:
    """Add the commit and its diff to a worker's "done", or fail it if the work does not count."""
    if left := space.uncommitted():
        why = f"commit or delete what is left: {', '.join(left[:20])[:2000]}"
        return result._replace(outcome="failed", text=why)
    sha = commit_of(space.folder, "HEAD")
    ignored_files = space.describe_ignored()
    if sha == job.spec.rejected or contains(space.folder, space.base.tip, sha):
        why = "the agent said that it was done, but made no new commit"
        return result._replace(outcome="failed", text=_paragraphs(why, ignored_files))
    space.submit(sha)
    branch = place_of(space.folder).active_branch
    # They come first, where a long summary can neither bury them nor get them cut.
    summary = _paragraphs(ignored_files, result.text)
    return result._replace(text=summary, sha=sha, branch=branch, diff=_diff(job, space, sha))


def _paragraphs(*texts: str) -> str:
    return excerpts.head("\n\n".join(text for text in texts if text), MAX_TEXT)


def _diff(job: Job, space: Workspace, sha: str) -> str:
    """Only keys are masked: a person approves this text, so no code may be hidden in it."""
    path = job.folder / "diff"
    plain = (
        *("--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
        *("--src-prefix=a/", "--dst-prefix=b/"),
    )
    span = (f"--output={path}", space.fork, sha, "--")
    git(space.folder, "-c", "core.quotePath=false", "diff", *plain, *span)
    with path.open(encoding="utf-8", errors="replace") as file:
        return excerpts.head(mask_keys(file.read(2 * MAX_DIFF)), MAX_DIFF)
