"""What it takes for an agent's turn to count."""

import json
import time

import pytest

KEY = "sk-ant-" + "madeup01" * 4


def says(*records, status=0):
    return "".join(f"echo '{json.dumps(record)}'\n" for record in records) + f"exit {status}\n"


def api_error(name, *before):
    reply = {"type": "assistant", "error": name}
    return says(*before, reply, {"type": "result", "is_error": True, "result": "No"}, status=1)


def test_an_item_is_worked_reviewed_approved_and_merged(shop, person):
    shop.start(RUNNER_VERIFY="echo tested; test -f item-*")
    title = '-$(touch owned) "it\'s" `touch owned` $base'
    id = shop.ready(title, merge_authority="needs_approval")
    item = person.expect(id, waiting_for="approval")
    assert shop.git("branch", "--show-current") == "main"
    assert shop.git("rev-parse", f"worker/item-{id}") == item["tip"]
    assert f"+++ b/item-{id}" in person.history(id, "diff")[0]["body"]
    assert not (shop.repo / f"item-{id}").exists()

    person.do("record_artifact", id, kind="code_review", sha=item["tip"], verdict="approve")
    person.expect(id, state="merged")
    [merge] = person.history(id, "merge")
    assert (merge["sha"], merge["landed"]) == (item["tip"], shop.git("rev-parse", "main"))
    assert person.history(id, "test_run")[0]["body"] == "tested"
    assert shop.git("log", "-1", "--format=%s") == f"Merge item {id} into main: {title}"
    assert title in shop.told("worker", id)[0]
    assert shop.git("status", "--porcelain") == ""
    assert shop.git("branch", "--format=%(refname:short)") == "main"
    assert not list(shop.home.worktrees.iterdir())
    assert not list(shop.machine.home.rglob("owned"))


def test_a_plan_a_question_and_a_review_all_reach_one_session(shop, person):
    shop.cast(
        "worker",
        "case $turn in 1) answer plan 'Edit a.py'; exit;; 2) answer stuck 'Which way?'; exit;; esac",
    )
    shop.cast("reviewer", "[ $turn = 1 ] && verdict changes 'Add a test' && exit")
    shop.start()
    id = shop.ready(needs_plan=True)
    plan = person.expect(id, waiting_for="plan approval")["plan"]
    person.do("record_artifact", id, kind="plan_review", plan=plan, verdict="approve")
    session = person.expect(id, question="Which way?")["holder"]["session_id"]
    person.do("answer", id, text="Left")
    person.expect(id, state="merged")

    planning, first, answered, mending = shop.told("worker", id)
    assert f"--session-id {session} --permission-mode dontAsk" in planning
    assert all(f"--resume {session}" in turn for turn in (first, answered, mending))
    assert "Edit a.py" in first
    assert "The answer is: Left" in answered
    assert "Add a test" in mending


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit 0", "ended without an answer"),
        ("answer done; exit", "made no new commit"),
        ("commit; touch forgotten$turn; answer done; exit", "what is left: forgotten"),
        ("commit; answer done; echo Segfault >&2; exit 3", "exited with status 3: Segfault"),
        ("commit; answer plan; exit", "done or stuck"),
        ("commit; answer done; " + says({"type": "result", "is_error": True}), "gave up"),
    ],
)
def test_three_failed_attempts_make_it_stuck_and_never_done(shop, person, script, cause):
    shop.cast("worker", script)
    shop.start()
    id = shop.ready()
    item = person.expect(id, state="stuck")
    assert cause in item["question"]
    assert item["tip"] is None
    assert len(shop.told("worker", id)) == 3
    assert shop.worktree(id).exists()


def test_denied_tools_and_a_masked_transcript_are_on_the_item(shop, person):
    call = {"command": f"PGPASSWORD=made-up psql {KEY}"}
    use = {"type": "tool_use", "name": "Bash", "input": call}
    denial = {"tool_name": "Bash", "tool_input": call}
    script = says(
        {"type": "assistant", "message": {"content": [use, {"type": "text", "text": KEY}]}},
        {"type": "result", "permission_denials": [denial]},
    )
    shop.cast("worker", f"[ $turn = 4 ] && commit key {KEY} && answer done && exit\n{script}")
    shop.start()
    id = shop.ready()
    assert person.expect(id, state="stuck")["run"]["denied"] == [
        "Bash(PGPASSWORD=[secret] psql [secret])"
    ]
    person.do("answer", id, text="Do without")
    person.expect(id, state="merged")
    assert person.history(id, "transcript")[0]["body"].startswith("> Bash(PGPASSWORD")
    assert "madeup" not in json.dumps(person.history(id)).replace("-", "")


def test_a_diff_of_any_size_is_cut_to_fit(shop, person):
    shop.cast("worker", "yes '\"語\"' | head -n 500000 >big")
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    [diff] = person.history(id, "diff")
    whole = person.do("get_artifact", id, artifact=diff["number"], limit=250_000)["body"]
    assert whole.endswith("[The rest is cut.]")


def test_a_reviewers_crash_is_no_verdict(shop, person):
    shop.cast("reviewer", 'git rev-parse HEAD >>"$stage/seen"; verdict approve; kill -9 $$')
    shop.start()
    id = shop.ready()
    item = person.expect(id, state="stuck")
    assert "The review failed 3 times" in item["question"]
    assert not person.history(id, "code_review")
    assert (shop.stage / "seen").read_text().split() == [item["tip"]] * 3
    assert list(shop.home.worktrees.iterdir()) == [shop.worktree(id)]


def test_three_rounds_of_changes_make_it_stuck(shop, person):
    shop.cast("reviewer", "verdict changes 'Still wrong'; exit")
    shop.start()
    assert "sent back 3 times" in person.expect(shop.ready(), state="stuck")["question"]


def test_a_usage_limit_pauses_dispatch_until_the_reset_and_costs_no_attempt(shop, person):
    shop.start(RUNNER_CONCURRENCY=1)
    resets_at = time.time() + 2
    info = {"status": "rejected", "resetsAt": resets_at}
    limit = api_error("rate_limit", {"type": "rate_limit_event", "rate_limit_info": info})
    shop.cast("worker", f'if mkdir "$stage/once"; then\n{limit}fi')
    first, second = shop.ready(), shop.ready()
    person.expect(second, state="merged")
    assert person.history(first, "paused")[0]["body"].startswith("Usage limit, until")
    assert person.history(second, "claimed")[0]["at"] >= resets_at
    assert not person.history(first, "work_failed")


def test_an_outage_costs_no_attempt_and_does_not_fill_the_item_with_transcripts(shop, person):
    words = {"type": "assistant", "message": {"content": [{"type": "text", "text": "529"}]}}
    shop.cast("worker", api_error("server_error", words))
    shop.start()
    id = shop.ready()
    person.expect(id, run=lambda run: run and "The model is away" in (run["delay"] or ""))
    assert not person.history(id, "work_failed", "transcript")


def test_a_retry_is_told_of_the_changes_that_are_still_wanted(shop, person):
    shop.cast("worker", "[ $turn = 2 ] && hold")
    shop.cast("reviewer", "[ $turn = 1 ] && verdict changes 'Add a test' && exit")
    shop.start()
    id = shop.ready()
    shop.held()
    person.do("transition", id, to="ready")
    person.expect(id, state="merged")
    assert "Add a test" in shop.told("worker", id)[2]


@pytest.mark.parametrize("fault", ["login", "model", "binary"])
def test_a_fault_in_the_set_up_waits_for_a_person_and_burns_no_other_item(shop, person, fault):
    shop.start(RUNNER_CONCURRENCY=1)
    if fault == "binary":
        shop.configure(RUNNER_AGENT="nowhere", RUNNER_CONCURRENCY=1)
    error = "authentication_failed" if fault == "login" else "model_not_found"
    shop.cast("worker", api_error(error))
    first, second = shop.ready(), shop.ready()
    item = person.expect(first, waiting_for=bool)
    remedies = {"login": "sign in", "model": "another model", "binary": "cannot find nowhere"}
    assert remedies[fault] in item["waiting_for"]
    assert person.do("get_item", second)["state"] == "ready"

    shop.cast("worker", "")
    shop.configure()
    person.do("transition", first, to="executing")
    person.expect(second, state="merged")


@pytest.mark.parametrize("key", ["", "from-the-file"])
def test_only_agents_get_a_key_and_only_the_one_in_runner_env(shop, person, key):
    shop.cast("worker", 'commit key "[$ANTHROPIC_API_KEY]"')
    env = {"ANTHROPIC_API_KEY": "from-the-shell"}
    shop.start(env, ANTHROPIC_API_KEY=key, RUNNER_VERIFY='test -z "$ANTHROPIC_API_KEY"')
    person.expect(shop.ready(), state="merged")
    assert shop.git("show", "main:key") == f"[{key}]"
