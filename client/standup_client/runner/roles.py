"""The jobs that an agent does, and what it takes for each to count."""

from __future__ import annotations

from standup_client.git.checkout import place_of
from standup_client.redact import mask, mask_keys
from standup_client.runner import agent, excerpts
from standup_client.runner.ending import Ending
from standup_client.runner.job import Job
from standup_client.runner.process import Program
from standup_client.runner.prompt import build_prompt
from standup_client.runner.protocol import Result
from standup_client.runner.repo import commit_of, contains, git
from standup_client.runner.settings import Settings
from standup_client.runner.worktrees import Workspace, leave_out, scratch

MAX_ANSWER = 19_000
MAX_DIFF = 240_000


def work(job: Job, settings: Settings) -> Result:
    """Planning too: it is the same session, in the same place."""
    space, session_id = Workspace(job, settings.base_branch), job.spec.session_id
    if not Program(job).pid:
        space.open(session_id)
        if job.spec.behind:
            space.catch_up()
    prompt = build_prompt(job, settings, branch=space.branch, base=space.base.name)
    ending = agent.run(job, settings, space.folder, prompt, resume=space.session_id == session_id)
    result = _answered(job, ending)
    if result.outcome == "done":
        result = _committed(job, space, result)
    return result._replace(transcript=ending.transcript, denied=ending.denied)


def review(job: Job, settings: Settings) -> Result:
    space = Workspace(job, settings.base_branch)
    sha, base = job.spec.sha, space.base
    with scratch(job, sha) as folder:
        leave_out(job.home, folder)
        fork = git(folder, "merge-base", base.tip, sha)
        prompt = build_prompt(
            job, settings, space.describe_ignored(), sha=sha, fork=fork[:12], base=base.name
        )
        ending = agent.run(job, settings, folder, prompt)
    result = _answered(job, ending)
    return result._replace(sha=sha, transcript=ending.transcript, denied=ending.denied)


def _answered(job: Job, ending: Ending) -> Result:
    if setback := ending.setback():
        return setback
    decision, values, reasons = agent.ANSWERS[job.role]
    outcome = ending.answer.text(decision)
    text = excerpts.head(mask(ending.answer.text(reasons)[: 2 * MAX_ANSWER]), MAX_ANSWER).strip()
    if outcome not in values or not text:
        return Result("failed", f"the answer needs {reasons}, and {' or '.join(values)}")
    return Result(outcome, text)


def _committed(job: Job, space: Workspace, result: Result) -> Result:
    if left := space.uncommitted():
        return Result("failed", f"commit or delete what is left: {', '.join(left[:20])[:2000]}")
    sha = commit_of(space.folder, "HEAD")
    ignored_files = space.describe_ignored()
    if sha == job.spec.rejected or contains(space.folder, space.base.tip, sha):
        why = "the agent said that it was done, but made no new commit"
        return Result("failed", _paragraphs(why, ignored_files))
    space.submit(sha)
    branch = place_of(space.folder).active_branch
    # They come first, where a long summary can neither bury them nor get them cut.
    summary = _paragraphs(ignored_files, result.text)
    return result._replace(text=summary, sha=sha, branch=branch, diff=_diff(job, space, sha))


def _paragraphs(*texts: str) -> str:
    return excerpts.head("\n\n".join(text for text in texts if text), MAX_ANSWER)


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
