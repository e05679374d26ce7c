// An id holds no control character, so this cannot be confused.
export const keyOf = (row) => `${row.owner}\n${row.session_id}`;

/** The board, as its events have told of it. */
export class Roster {
  rows = new Map();
  alerts = new Map();
  owner = null;
  team = false;
  liveness = "connecting";
  #skew = 0;

  /** In seconds, by the board's clock, whatever this machine's says. */
  now() {
    return Date.now() / 1000 + this.#skew;
  }

  /** A teammate's session that waits for an answer is not this viewer's to give. */
  needsMe = (row) => row.state === "needs_you" && row.owner === this.owner;

  apply(event, data) {
    if (event === "snapshot" || event === "ping") this.#skew = data.now - Date.now() / 1000;
    if (event === "snapshot") {
      this.rows = new Map(data.sessions.map((row) => [keyOf(row), row]));
      this.alerts = new Map(data.alerts.map((alert) => [alert.id, alert]));
      this.owner = data.owner;
      this.team = data.team;
    } else if (event === "session") this.rows.set(keyOf(data), data);
    else if (event === "gone") this.rows.delete(keyOf(data));
    else if (event === "alert") this.alerts.set(data.id, data);
    else if (event === "alert_gone") this.alerts.delete(data.id);
    else if (event === "liveness") this.liveness = data;
  }

  snapshot() {
    const { owner, team } = this;
    return { now: this.now(), owner, team, sessions: [...this.rows.values()], alerts: [...this.alerts.values()] };
  }
}
