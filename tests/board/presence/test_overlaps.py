import pytest
from hypothesis import given
from hypothesis import strategies as st

from board.presence.ledger import Ledger
from board.presence.model import Key, are_coworkers, new_session, same_worktree


async def overlaps(caller):
    rows = await caller.rows()
    return {
        name: [(o["session_id"], o["files"], o["same_worktree"]) for o in row["overlaps"]]
        for name, row in rows.items()
        if row["overlaps"]
    }


async def test_both_rows_show_an_overlap_until_one_side_has_merged(ada):
    await ada.report("a", files={"x.py": "1", "y.py": "1"})
    await ada.report("b", machine="laptop", files={"x.py": "2", "z.py": "2"})
    assert await overlaps(ada) == {"a": [("b", ["x.py"], False)], "b": [("a", ["x.py"], False)]}
    await ada.report("a", files={})
    assert await overlaps(ada) == {}


@pytest.mark.parametrize(
    "other",
    [
        {"repo_id": "github.com/other/api"},
        {"type": "runner"},
        {"type": "done"},
        {"parent_session_id": "a"},
    ],
)
async def test_only_coworkers_overlap(ada, other):
    await ada.post("a", files=["x.py"], repo_id="github.com/acme/api")
    await ada.post("b", files=["x.py"], **{"repo_id": "github.com/acme/api", **other})
    assert await overlaps(ada) == {}


async def test_lock_files_generated_files_and_identical_content_do_not_count(ada):
    noise = ["uv.lock", "web/package-lock.json", "pnpm-lock.yaml", "go.sum", "a.min.js", "a_pb2.py"]
    await ada.report("a", files={**dict.fromkeys(noise, "1"), "same.py": "1", "clock.py": "1"})
    await ada.report("b", files={**dict.fromkeys(noise, "2"), "same.py": "1", "clock.py": "2"})
    assert (await overlaps(ada))["a"] == [("b", ["clock.py"], False)]


async def test_in_one_worktree_only_files_that_both_edited_count(ada):
    files = {"x.py": "1", "y.py": "1"}
    await ada.report("a", path="/w", files=files, edited=["x.py", "y.py"])
    await ada.report("b", path="/w", files=files, edited=["y.py"])
    assert (await overlaps(ada))["a"] == [("b", ["y.py"], True)]


IDS = st.sampled_from("abcd")
PATHS = st.sampled_from("xyz")
CHANGES = st.none() | st.fixed_dictionaries(
    {},
    optional={
        "repo": st.sampled_from(["api", "api", "web"]),
        "type": st.sampled_from(["agent", "agent", "done"]),
        "path": st.sampled_from([None, "/1", "/2"]),
        "parent_session_id": st.sampled_from([None, None, "p", "a"]),
        "files": st.dictionaries(PATHS, st.sampled_from(["", "1", "2"])),
        "edited": st.frozensets(PATHS),
    },
)


@given(st.lists(st.tuples(IDS, CHANGES), min_size=10, max_size=40), st.integers(0, 40))
def test_the_index_agrees_with_comparing_every_pair_also_after_an_undo(steps, keep):
    ledger, shown = Ledger(), {}
    for name, changes in steps:
        key = Key("ada", name)
        if changes is None:
            ledger.remove(key)
        else:
            ledger.put((ledger.get(key) or new_session(key, "desk", "api", 0))._replace(**changes))
        # As the roster does: only rows that changed, or went stale, are drawn again.
        shown.update({due: ledger.overlaps.of(due) for due in (key, *ledger.stale_rows)})
        ledger.stale_rows.clear()
        assert all(shown[session.key] == ledger.overlaps.of(session.key) for session in ledger)
    ledger.undo(keep)

    for a in ledger:
        expected = {}
        for b in filter(lambda b: are_coworkers(a, b), ledger):
            together, both = same_worktree(a, b), a.files.keys() & b.files.keys()
            differing = {
                path for path in both if not a.files[path] or a.files[path] != b.files[path]
            }
            if (files := both & a.edited & b.edited if together else differing) or together:
                expected[b.session_id] = sorted(files)
        assert {o["session_id"]: o["files"] for o in ledger.overlaps.of(a.key)} == expected
