import { call } from "../api.js";
import { clone, fill, reconcile, setText, toast } from "../dom.js";
import { drawOptions, label } from "./words.js";

const REASONS = { closed: "Why is it closed?", stuck: "What must be decided?" };

export const operate = (name, body) => call("POST", `/ops/${name}`, body);

export const drawLacks = (list, guards) => reconcile(list, guards, "lack", (guard) => guard.name + guard.remedy, fill);

function open(template, heading) {
  const dialog = document.querySelector(".items").appendChild(clone(template));
  setText(dialog.parts.heading, heading);
  dialog.addEventListener("close", () => dialog.remove());
  return dialog;
}

/** Asks for a line of text or, with guards, explains a refusal. */
function prompt(heading, guards) {
  const dialog = open("item-prompt", heading);
  const { lacks, reply, cancel } = dialog.parts;
  drawLacks(lacks, guards ?? []);
  if (guards) reply.remove(), cancel.remove();
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue && reply.value)));
}

/** The answer, or nothing once the refusal has been shown. */
export async function attempt(name, body) {
  try {
    return await operate(name, body);
  } catch ({ message, answer }) {
    if (answer?.guards) prompt(label(message.split(";")[0]), answer.guards);
    else toast(message);
  }
}

export async function move({ id, version }, to) {
  const reason = REASONS[to] && (await prompt(REASONS[to]));
  if (reason !== "") return attempt("transition", { id, version, to, reason });
}

/** The form for a new item, or for one that is given. */
export function edit(item, repos, saved) {
  const dialog = open("item-form", item ? `Edit #${item.id}` : "New item");
  const { form, problem, cancel } = dialog.parts;
  const fields = form.elements;
  const names = ["title", "body", "priority", "merge_authority"];
  drawOptions(dialog.parts.repos, repos.map((repo) => [repo]));
  fields.repo.value = item?.repo ?? repos[0] ?? "";
  if (item) {
    for (const name of names) fields[name].value = item[name];
    fields.depends_on.value = item.depends_on.join(", ");
    fields.needs_plan.checked = item.needs_plan;
  }
  cancel.onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const request = {
      ...Object.fromEntries(names.map((name) => [name, fields[name].value])),
      ...(item && { id: item.id, version: item.version }),
      repo: fields.repo.value,
      depends_on: (fields.depends_on.value.match(/\d+/g) ?? []).map(Number),
      needs_plan: fields.needs_plan.checked,
    };
    event.submitter.disabled = true;
    try {
      saved(await operate(item ? "update_item" : "create_item", request));
      dialog.close();
    } catch ({ message, answer }) {
      setText(problem, answer?.guards?.[0].remedy ?? message);
    }
    event.submitter.disabled = false;
  };
  dialog.showModal();
}
