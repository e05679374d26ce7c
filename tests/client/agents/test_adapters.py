import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from standup_client.agents.codex.adapter import RULE
from standup_client.agents.events import Advice, AgentEvent, Kind
from standup_client.agents.registry import ADAPTERS
from standup_client.base.loose import Fields
from tests.support.snippets import snippet
from tests.support.tools import ROOT

CODEX, GEMINI = ADAPTERS["codex"], ADAPTERS["gemini"]


def parse(adapter, event, **fields):
    return adapter.parse(Fields({"hook_event_name": event, "session_id": "s", **fields}), {})


@pytest.mark.parametrize(("agent", "edits"), [("codex", 2), ("gemini", 4)])
def test_a_recorded_session_has_its_prompt_edits_and_end(agent, edits):
    lines = (ROOT / f"tests/recordings/hooks/{agent}.jsonl").read_text().splitlines()
    parsed = (ADAPTERS[agent].parse(Fields(json.loads(line)["payload"]), {}) for line in lines)
    start, prompt, *tools, stop, end = filter(None, parsed)
    assert [start.kind, stop.kind, end.kind] == [Kind.START, Kind.STOP, Kind.END]
    assert (prompt.kind, prompt.text, stop.text) == (Kind.PROMPT, "do it", "Done.")
    assert [path for event in tools for path in event.tool.edits] == ["a.txt"] * edits


def test_a_codex_patch_names_every_file_but_none_from_its_contents():
    patch = (
        "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\n"
        "+*** Add File: quoted.py\n*** Delete File: d.py\n*** End Patch"
    )
    event = parse(CODEX, "PostToolUse", tool_name="apply_patch", tool_input={"command": patch})
    assert event.tool.edits == ("a b.py", "c.py", "d.py")


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("sed -n '1,80p' a.py", ["a.py"]),
        ("ls && nl -ba 'b c.py' | head -20; cat a.py a.py", ["b c.py", "a.py"]),
        ("cat missing.py --password hunter2", []),
        ("cat > a.py", []),
        ("python a.py", []),
    ],
)
def test_codex_reads_only_the_files_that_its_command_prints(tmp_path, command, reads):
    for name in ("a.py", "b c.py"):
        (tmp_path / name).touch()
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(tmp_path)}
    assert list(parse(CODEX, "PreToolUse", **call).tool.reads) == reads


def test_init_and_the_manual_give_the_same_codex_rule():
    assert snippet("agents/codex.md", "prefix_rule").strip() == RULE


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        ("Command was cancelled by user before it could complete.", Kind.STOP),
        ("Output: Command was cancelled by user", Kind.TOOL_END),
    ],
)
def test_esc_in_a_gemini_command_ends_the_turn(result, kind):
    response = {"llmContent": f"<untrusted_context>\n{result}\n</untrusted_context>"}
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
    assert parse(GEMINI, "AfterTool", **call, tool_response=response).kind is kind


def test_a_denial_is_worded_as_gemini_expects():
    event = AgentEvent(Kind.TOOL_START, "s", hook="BeforeTool")
    assert GEMINI.reply(event, Advice("No", deny=True)) == {"decision": "deny", "reason": "No"}


names = st.sampled_from(
    [
        *("tool_name", "tool_input", "tool_response", "command", "file_path", "cwd", "prompt"),
        *("details", "type", "workspace_roots", "conversation_id", "llmContent", "status"),
    ]
)
words = st.sampled_from(["Bash", "apply_patch", "Read", "replace", "cat \0", "cat \ud800"])
values = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)


@given(st.sampled_from(list(ADAPTERS.values())), st.dictionaries(names, values), st.data())
def test_any_payload_gives_an_event_of_text_or_none(adapter, fields, data):
    if event := parse(adapter, data.draw(st.sampled_from(list(adapter.hooks))), **fields):
        texts = (event.session_id, event.cwd, event.text, *event.tool.reads, *event.tool.edits)
        assert all(isinstance(text, str) for text in texts)


@pytest.mark.parametrize(("originator", "headless"), [("codex_exec", True), ("codex-tui", False)])
def test_nobody_can_be_asked_under_codex_exec(tmp_path, originator, headless):
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(f'{{"type":"session_meta","payload":{{"originator":"{originator}"}}}}\n')
    assert parse(CODEX, "PermissionRequest", transcript_path=str(transcript)).headless == headless
