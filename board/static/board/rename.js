// Renaming a row from its panel, and undoing that.
import { call } from "../api.js";
import { toast } from "../dom.js";

/**
 * Wires the panel's buttons and form to the row. It leaves alone a name that is being typed.
 * @param {{rename: HTMLElement, unname: HTMLElement, naming: HTMLElement, newName: HTMLInputElement}} parts
 * @param {import("./groups.js").Row} row
 */
export function offerRenaming({ rename, unname, naming, newName }, row) {
  const isRenamed = row.view.named_by === "person";

  function closeForm() {
    naming.hidden = true;
    rename.focus();
  }

  /** @param {string | null} name */
  function save(name) {
    const path = `/sessions/${encodeURIComponent(row.session_id)}/name`;
    call("POST", path, { name }).then(closeForm, (error) => toast(error.message));
  }

  unname.hidden = !isRenamed;
  unname.onclick = () => save(null);
  rename.onclick = () => {
    // Any other name may have come from a prompt, which teammates must not get by a slip.
    newName.value = isRenamed ? row.name : "";
    naming.hidden = false;
    newName.select();
    newName.focus();
  };
  naming.onsubmit = (event) => {
    event.preventDefault();
    save(newName.value);
  };
  naming.onkeydown = (event) => {
    if (event.key === "Escape") closeForm();
  };
}
