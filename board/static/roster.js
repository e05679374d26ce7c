// An id holds no control character, so this cannot be confused.
export const keyOf = (row) => `${row.owner}\n${row.session_id}`;

/** The board, as its events have told of it. */
export class Roster {
  rows = new Map();
  alerts = new Map();
  counts = {};
  upgrades = [];
  owner = null;
  team = false;
  liveness = "connecting";
  #skew = 0;

  /** In seconds, by the board's clock, whatever this machine's says. */
  now() {
    return Date.now() / 1000 + this.#skew;
  }

  apply(event, data) {
    if (event === "snapshot" || event === "ping") this.#skew = data.now - Date.now() / 1000;
    if (event === "snapshot") {
      this.rows = new Map(data.sessions.map((row) => [keyOf(row), row]));
      this.alerts = new Map(data.alerts.map((alert) => [alert.id, alert]));
      this.counts = data.counts;
      this.upgrades = data.upgrades;
      this.owner = data.owner;
      this.team = data.team;
    } else if (event === "session") this.rows.set(keyOf(data), data);
    else if (event === "gone") this.rows.delete(keyOf(data));
    else if (event === "alert") this.alerts.set(data.id, data);
    else if (event === "alert_gone") this.alerts.delete(data.id);
    else if (event === "counts") this.counts = data;
    else if (event === "upgrades") this.upgrades = data.upgrades;
    else if (event === "liveness") this.liveness = data;
  }

  snapshot() {
    const { owner, team, counts, upgrades } = this;
    return { now: this.now(), owner, team, counts, upgrades, sessions: [...this.rows.values()], alerts: [...this.alerts.values()] };
  }
}
