// The one modal dialog.

import { button, byId, element, row } from "./dom.js";

export const closeDialog = () => byId("dialog").close();

export function openDialog(title, ...content) {
  const dialog = byId("dialog");
  dialog.replaceChildren(
    row(element("h2", { id: "dialog-title" }, title), button("×", closeDialog, { className: "push", ariaLabel: "Close" })),
    ...content,
    element("p", { className: "problem", role: "alert" }),
  );
  if (!dialog.open) dialog.showModal();
}

// Wraps a handler so that its failure shows in the dialog.
export const reporting = (work) => async (...values) => {
  document.body.ariaBusy = "true";
  try {
    await work(...values);
  } catch (error) {
    if (!byId("dialog").open) openDialog("That did not work");
    const problem = byId("dialog").querySelector(".problem");
    problem.textContent = error.message;
    problem.scrollIntoView();
  }
  document.body.ariaBusy = "false";
};

export function form(submit, ...fields) {
  let busy = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    await reporting(submit)();
    busy = false;
  };
  return element("form", { className: "row", onsubmit }, ...fields);
}
