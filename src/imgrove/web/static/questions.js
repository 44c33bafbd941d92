// Pairs of images that a method cannot relate, for the person to say whether they go together.

import { get, post, thumbnail } from "./api.js";
import { closeDialog, form, openDialog, reporting } from "./dialog.js";
import { count, element, row } from "./dom.js";
import { reload } from "./session.js";

export const showQuestions = reporting(async () => {
  const pairs = await get("questions");
  const options = [["", "Not sure"], ["same", "Together"], ["different", "Apart"]];
  const choices = pairs.map(() => element("select", { ariaLabel: "Answer" }, options.map(([value, text]) => new Option(text, value))));
  const having = (answer) => pairs.filter((_, place) => choices[place].value === answer);

  async function answer() {
    const { moved } = await post("answers", { same: having("same"), different: having("different") });
    closeDialog();
    await reload(`${count(moved, "image")} changed cluster.`);
  }

  openDialog(
    "Do these go together?",
    ...pairs.map((pair, place) => row(...pair.map((image) => thumbnail(image)), choices[place])),
    pairs.length ? form(answer, element("button", { className: "primary" }, "Answer")) : "There is nothing to ask now.",
  );
});
