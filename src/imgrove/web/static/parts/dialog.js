// The one modal dialog.

import { button, byId, element, fill, form, input, row } from "../core/dom.js";

export const closeDialog = () => byId("dialog").close();

export function openDialog(title, className, ...content) {
  const heading = row(element("h2", { id: "dialog-title" }, title), button("×", closeDialog, { className: "push", ariaLabel: "Close" }));
  const dialog = fill(byId("dialog"), heading, content, element("div", { className: "problem", role: "alert" }));
  Object.assign(dialog, { className, onkeydown: null });
  if (!dialog.open) dialog.showModal();
  (dialog.querySelector("input") ?? dialog.querySelector("button")).focus();
  return dialog;
}

export function askText(title, value, use) {
  const field = input(title, { value: value ?? "", maxLength: 200 });
  openDialog(title, "", form(() => (closeDialog(), use(field.value)), field, element("button", { className: "primary" }, "Save")));
  field.select();
}
