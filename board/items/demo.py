"""A few invented items, for `standup serve --demo`."""

from collections.abc import Awaitable, Callable
from typing import Any

from board.presence.model import name_of

Post = Callable[[str, dict[str, Any]], Awaitable[dict[str, Any]]]

_SHA = "9f2c41d7b6e05a83c1d94f7720ab6e3d5c8f1a04"
_PLAN = """\
1. Add a `cursor` parameter beside `page`, and keep both working.
2. Order by (created_at, id), so that no row is skipped or repeated.
3. Move the two internal callers over, and mark `page` as deprecated."""
_DIFF = """\
diff --git a/api/webhooks.py b/api/webhooks.py
--- a/api/webhooks.py
+++ b/api/webhooks.py
@@ -41,5 +41,8 @@ def deliver(hook, event):
     request = sign(hook, event)
-    response = client.send(request)
-    response.raise_for_status()
+    for delay in backoff(attempts=5):
+        response = client.send(request)
+        if response.status_code < 500:
+            break
+        sleep(delay)
     return response
"""


async def populate(as_person: Post, as_agent: Post, repo_id: str) -> None:
    async def add(title: str, **fields: object) -> int:
        made = await as_person("/ops/create_item", {"repo": repo_id, "title": title, **fields})
        return int(made["id"])

    async def start(title: str, branch: str, state: str, **fields: object) -> Post:
        id, session_id = await add(title, **fields), f"demo-{branch}"
        where = {"machine": "studio", "repo": name_of(repo_id), "repo_id": repo_id}
        facts = {"agent": "claude", "active_branch": branch, "state": state, "goal": title}
        await as_agent("/sessions", {"session_id": session_id, **where, **facts})

        async def act(name: str, body: dict[str, Any]) -> dict[str, Any]:
            return await as_agent(f"/ops/{name}", {"id": id, "session_id": session_id, **body})

        await act("claim_item", {})
        return act

    async def submit(act: Post, diff: str) -> int:
        await act("record_artifact", {"kind": "commit", "sha": _SHA})
        if diff:
            await act("record_artifact", {"kind": "diff", "sha": _SHA, "body": diff})
        return int((await act("request_review", {}))["id"])

    done = await start("Return 404 for a deleted project", "deleted-404", "your_turn")
    approval = {"id": await submit(done, ""), "kind": "code_review", "verdict": "approve"}
    await as_person("/ops/record_artifact", {**approval, "sha": _SHA})
    await done("record_artifact", {"kind": "merge", "sha": _SHA})
    await done("transition", {"to": "merged"})
    await as_agent("/sessions", {"session_id": "demo-deleted-404", "type": "done"})

    body = "A receiver that answers 5xx loses the event. Try five times, backing off."
    retries = await start("Retry failed webhooks", "retries", "working", body=body, priority="high")
    reviewed = await submit(retries, _DIFF)

    paging = await start("Page the audit log by cursor", "cursors", "working", needs_plan=True)
    planned = await paging("record_artifact", {"kind": "plan", "body": _PLAN})
    approval = {"id": planned["id"], "kind": "plan_review", "verdict": "approve"}
    await as_person("/ops/record_artifact", {**approval, "plan": planned["plan"]})

    ready = await add("Show delivery attempts in the dashboard", depends_on=[reviewed])
    await as_person("/ops/transition", {"id": ready, "to": "ready"})
    await add("Rate-limit the export endpoint")
    await add("Drop the v1 token format", priority="low")
