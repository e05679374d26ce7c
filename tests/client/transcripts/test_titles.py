import pytest

from standup_client.transcripts.titles import Titles


def after(*prompts, **known):
    titles = Titles(**known)
    for prompt in prompts:
        titles = titles.after_prompt(prompt)
    return titles.best


@pytest.mark.parametrize(
    "remark",
    ["/exit", "/model opus", "yes", "Yes please, go ahead!", "ok, commit and push it", "2", "はい"],
)
def test_a_remark_does_not_replace_the_task(remark):
    assert after("Fix the login timeout", remark) == "Fix the login timeout"


@pytest.mark.parametrize(
    "task", ["Now add rate limits", "/fix the slow invoice list", "請求書の一覧を速くして"]
)
def test_the_title_follows_the_current_task(task):
    assert after("Fix the login timeout", task, generated="Login timeout") == task


def test_the_agents_title_stands_for_the_first_task_and_a_persons_for_all():
    assert after("hi", "Fix the login timeout", "yes", generated="Login") == "Login"
    assert after("Fix the login timeout", "Now add rate limits", given="Mine") == "Mine"


def test_a_session_that_has_only_run_a_command_has_no_title():
    assert after("/exit") == after("yes") == ""
