// One stream for all tabs: a browser allows only six connections to a plain-http host.
import { connect } from "./connection.js";
import { Roster } from "./roster.js";

const roster = new Roster();
const tabs = new Set();

const reconnect = connect((event, data) => {
  roster.apply(event, data);
  // The newest tab is the one that makes any sound.
  [...tabs].forEach((tab, index) => tab.postMessage([event, data, index === tabs.size - 1]));
});

onconnect = ({ ports: [tab] }) => {
  tab.onmessage = ({ data: owner }) => {
    if (!owner) return tabs.delete(tab);
    tabs.add(tab);
    const current = roster.owner === owner && ["live", "polling"].includes(roster.liveness);
    if (current) tab.postMessage(["snapshot", roster.snapshot()]);
    if (current) tab.postMessage(["liveness", roster.liveness]);
    else if (roster.liveness !== "connecting") reconnect();
  };
};
