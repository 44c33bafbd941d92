// The judgements of the round in progress. They reach the server together.

// image -> {cluster: where it was shown, verdict: "right" | "wrong" | "moved", home: where it belongs}
export const marks = new Map();
export const markEvents = new EventTarget();

export function setMark(image, mark) {
  if (mark) marks.set(image, mark);
  else marks.delete(image);
  markEvents.dispatchEvent(new Event("change"));
}

export function toggleMark(image, cluster, verdict) {
  const home = verdict === "right" ? cluster : undefined;
  setMark(image, marks.get(image)?.verdict === verdict ? null : { cluster, verdict, home });
}

export function moveImage({ image, cluster }, home) {
  if (home !== cluster) setMark(image, { cluster, verdict: "moved", home });
  else if (marks.get(image)?.verdict === "moved") setMark(image, null);
}

export function followMerge(kept, absorbed) {
  for (const mark of marks.values()) {
    if (mark.cluster === absorbed) mark.cluster = kept;
    if (mark.home === absorbed) mark.home = kept;
  }
}

export function asRound() {
  const round = { belongs: {}, excluded: {} };
  for (const [image, { cluster, verdict, home }] of marks) {
    if (verdict === "wrong") (round.excluded[cluster] ??= []).push(image);
    else (round.belongs[home] ??= []).push(image);
  }
  return round;
}

export function dropMarks(unwanted = () => true) {
  for (const [image, mark] of marks) if (unwanted(mark, image)) marks.delete(image);
  markEvents.dispatchEvent(new Event("change"));
}
