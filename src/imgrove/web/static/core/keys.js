// Shortcuts. They rest while a dialog is open, or a control needs the key itself.

export function listen(actions, signal) {
  addEventListener("keydown", (event) => {
    const { target, ctrlKey, metaKey, altKey } = event;
    const typing = target.matches("input:not([type=checkbox]), select, textarea");
    const pressing = ["Enter", " "].includes(event.key) && target.matches("button, a, input, summary");
    const action = actions[(ctrlKey || metaKey ? "Ctrl+" : "") + event.key];
    if (!action || altKey || typing || pressing || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!event.repeat) action(); // a key that is held down must not confirm card after card
  }, { signal });
}
