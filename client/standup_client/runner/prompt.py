"""What an agent is told: its instructions, and then the item and all that was said on it."""

from __future__ import annotations

from pathlib import Path
from string import Template

from standup_client.base.text import count, plain
from standup_client.runner.job import Job
from standup_client.runner.protocol import Message
from standup_client.runner.settings import Settings

# `Home.check`, as seen from a worktree.
CHECK_SCRIPT = "../../verify"

_MESSAGE_HEADINGS = {
    "note": "A note from {author}:",
    "question": "A question from {author}:",
    "answer": "The answer, from {author}:",
    "changes": "Changes that {author} asked for:",
    "approval": "What {author} said when approving:",
}


def build_prompt(job: Job, settings: Settings, ignored_files: str = "", **facts: str) -> str:
    """Build the whole prompt, since the item may have changed or its session may be lost.

    `facts` fill the gaps in the role's file under `prompts/`.
    """
    testing = "the project's tests"
    if settings.verify:
        how = f"`{CHECK_SCRIPT}` from this folder, which runs `{settings.verify}`"
        testing = f"the project's check ({how})"
    template = Path(__file__).with_name("prompts") / f"{job.role}.md"
    parts = [Template(template.read_text("utf-8")).substitute(facts, testing=testing)]

    sections = {
        "The item": _quote(f"#{job.item.id} {job.item.title}\n\n{job.item.body}"),
        "Its plan": _quote(job.spec.plan),
        "What has been said on the item, oldest first": _conversation(job),
        "Files that the author's worktree holds and this commit does not": _quote(ignored_files),
    }
    if job.role != "review":
        news = "\n\n".join(map(_quote, job.spec.news))
        sections["What has happened since your last turn"] = news
    parts += [f"# {heading}\n\n{text}\n" for heading, text in sections.items() if text]
    return "\n".join(parts)


def _conversation(job: Job) -> str:
    paragraphs = [_message(message) for message in job.spec.messages]
    if left_out := job.spec.messages_left_out:
        paragraphs.append(f"There was no room for {count(left_out, 'other message')}.")
    return "\n\n".join(paragraphs)


def _message(message: Message) -> str:
    author = plain(message.author or "an agent")
    heading = _MESSAGE_HEADINGS.get(message.kind, "From {author}:").format(author=author)
    return f"{heading}\n{_quote(message.text)}"


def _quote(text: str) -> str:
    """Mark each line as quoted, so that none can pass for a heading or for another's message.

    It also keeps `@path` as text. On a line that is not quoted, the agent would attach that file.
    """
    return "\n".join(f"> {line}" for line in text.strip().splitlines())
