"""The invented team. Nobody here exists, and neither do their repos."""

from dataclasses import dataclass, field

VIEWER = "you@example.com"
MACHINES = {VIEWER: "desk", "kestrel@example.com": "laptop", "marten@example.com": "build-box"}
_, KESTREL, MARTEN = MACHINES


@dataclass(frozen=True)
class DemoSession:
    session_id: str
    owner: str
    agent: str
    repo: str
    branch: str
    goal: str
    step: str | None = None
    state: str = "working"
    waiting_for: str | None = None
    age: float = 0
    pull_request: int | None = None
    claim: str | None = None
    files: list[str] = field(default_factory=list)
    subagents: list[str] = field(default_factory=list)
    # What it does in turn while it works.
    activities: list[str] = field(default_factory=list)


BUILDER = DemoSession(
    "3f9a1c52-0000-4000-8000-000000000001",
    KESTREL,
    "claude",
    "api",
    "fix/login-timeout",
    "Fix the login timeout on slow networks",
    step="Writing a failing test for token refresh",
    age=380,
    pull_request=412,
    claim="issue 388",
    files=["api/middleware.py", "tests/test_session.py"],
    activities=["Edit tests/test_session.py", "Bash", "Read api/auth/tokens.py"],
)
ASKER = DemoSession(
    "b71e04d8-0000-4000-8000-000000000002",
    VIEWER,
    "claude",
    "api",
    "feat/invoice-index",
    "Speed up the invoice list",
    step="Applying the index migration",
    state="needs_you",
    waiting_for="permission: Bash",
    age=250,
    files=["migrations/0042_invoice_index.sql"],
    activities=["Bash"],
)
LIMITED = DemoSession(
    "c40d77e1-0000-4000-8000-000000000003",
    KESTREL,
    "claude",
    "web",
    "feat/csv-export",
    "Export reports as CSV",
    step="Streaming large exports",
    claim="issue 251",
    files=["src/reports/export.ts"],
    activities=["Edit src/reports/export.ts"],
)
HEIR = DemoSession(
    "e6b2f930-0000-4000-8000-000000000004",
    VIEWER,
    "codex",
    "web",
    "feat/csv-export",
    LIMITED.goal,
    activities=["apply_patch src/reports/export.ts", "Bash"],
)
SILENT = DemoSession(
    "19c5aa60-0000-4000-8000-000000000005",
    KESTREL,
    "codex",
    "infra",
    "chore/postgres-17",
    "Upgrade staging to Postgres 17",
    step="Rehearsing the cut-over",
)
FINISHED = DemoSession(
    "7d08be34-0000-4000-8000-000000000006",
    MARTEN,
    "claude",
    "api",
    "fix/tax-rounding",
    "Round tax on the invoice total",
    step="Merged in #409",
    pull_request=409,
)
DELEGATOR = DemoSession(
    "a83c29f5-0000-4000-8000-000000000008",
    VIEWER,
    "claude",
    "api",
    "feat/rate-limits",
    "Add rate limiting to the public API",
    step="Code and docs in parallel",
    state="waiting",
    waiting_for="subagents",
    age=48,
    claim="issue 401",
    files=["api/middleware.py", "api/limits.py"],
    subagents=["Build the token bucket", "Document the limits"],
)
PAINTER = DemoSession(
    "52ad6f17-0000-4000-8000-000000000007",
    VIEWER,
    "codex",
    "web",
    "feat/dark-mode",
    "Add dark mode to the dashboard",
    step="Replaced the hard-coded colours",
    state="your_turn",
    age=95,
    pull_request=268,
    files=["src/theme.css"],
)
# It ended before the demo began, and left only its timeline.
DEPARTED = DemoSession(
    "91f0c3ab-0000-4000-8000-00000000000b",
    VIEWER,
    "claude",
    "infra",
    "fix/backup-alert",
    "Alert when a backup is late",
    state="your_turn",
    files=["alerts/backups.yml"],
)
REGULARS = [
    BUILDER,
    ASKER,
    DELEGATOR,
    PAINTER,
    DemoSession(
        "0be94c7a-0000-4000-8000-000000000009",
        MARTEN,
        "cursor",
        "web",
        "fix/date-picker",
        "Fix the date picker in Safari",
        step="Ready for a look",
        state="your_turn",
        age=610,
        pull_request=271,
    ),
    DemoSession(
        "d2f651b9-0000-4000-8000-00000000000a",
        MARTEN,
        "gemini",
        "infra",
        "docs/runbook",
        "Write the failover runbook",
        state="your_turn",
        age=2 * 3600,
    ),
]
