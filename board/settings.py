"""The server's settings, read from the environment. An empty value means unset."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from board.errors import StartupError, first_problem
from board.fields import MAX_ID, WebUrl

IN_MEMORY = ":memory:"
LOCAL_OWNER = "local"
GITHUB = "https://github.com"

BaseUrl = Annotated[WebUrl, AfterValidator(lambda url: url.rstrip("/"))]


def owner_name(text: str) -> str:
    """Return an owner's name as the board keeps it."""
    name = text.strip().lower()
    if not 0 < len(name) <= MAX_ID or not name.isprintable():
        raise ValueError(f"must be a name or an email of 1 to {MAX_ID} printable characters")
    return name


def _names(value: object) -> object:
    if isinstance(value, str):
        return [name.removeprefix("@") for name in value.replace(",", " ").lower().split()]
    return value


Names = Annotated[frozenset[str], NoDecode, BeforeValidator(_names)]


def _absolute(path: str) -> str:
    return path if path == IN_MEMORY else os.path.abspath(os.path.expanduser(path))


def data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "standup"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

    secret_key: SecretStr | None = None
    standup_db_path: Annotated[str, AfterValidator(_absolute)] = Field(
        default_factory=lambda: str(data_folder() / "standup.db")
    )
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    standup_public_url: BaseUrl | None = None
    standup_ttl_seconds: float = Field(default=43200, gt=0)
    standup_parked_ttl_seconds: float = Field(default=604800, gt=0)
    github_client_id: str | None = None
    github_client_secret: SecretStr | None = None
    github_allowed_users: Names = frozenset()
    oauth_redirect_url: WebUrl | None = None
    github_url: BaseUrl = GITHUB
    github_api_url: BaseUrl | None = None
    cookie_secure: bool | None = None
    standup_team: bool = False
    standup_admins: Names = frozenset()
    standup_notify_urls: SecretStr | None = None
    standup_notify_owner: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _trimmed(cls, values: dict[str, Any]) -> dict[str, Any]:
        """An env file saved on Windows leaves a carriage return even in its empty values."""
        trimmed = {
            name: value.strip() if isinstance(value, str) else value
            for name, value in values.items()
        }
        return {name: value for name, value in trimmed.items() if value != ""}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.github_client_id is None) != (self.github_client_secret is None):
            raise ValueError("set both GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET, or neither")
        if self.standup_team and self.github_client_id and not self.github_allowed_users:
            raise ValueError(
                "STANDUP_TEAM with GitHub needs GITHUB_ALLOWED_USERS, or anyone could join the team"
            )
        return self

    @property
    def allowed_logins(self) -> frozenset[str] | None:
        """None admits any GitHub user. Switching GitHub off does not let in those who once came."""
        anyone = self.github_client_id and not self.github_allowed_users
        return None if anyone else self.github_allowed_users

    @property
    def admins(self) -> frozenset[str]:
        """The owners who may invite and remove people on the page."""
        return self.standup_admins | {LOCAL_OWNER}

    @property
    def github_api(self) -> str:
        """An Enterprise server's tokens must not go to github.com for want of a second setting."""
        own = "https://api.github.com" if self.github_url == GITHUB else f"{self.github_url}/api/v3"
        return self.github_api_url or own

    @property
    def database(self) -> Path | None:
        return None if self.standup_db_path == IN_MEMORY else Path(self.standup_db_path)

    @property
    def folder(self) -> Path:
        return self.database.parent if self.database else data_folder()

    @property
    def secret_file(self) -> Path:
        """Holds the generated secret, when SECRET_KEY is not set."""
        return self.folder / "secret"


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        name, colon, reason = first_problem(error).partition(":")
        raise StartupError(
            f"bad setting: {name.upper() if colon else name}{colon}{reason}"
        ) from None
