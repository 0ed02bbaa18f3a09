// Saying what a box, or the thing at a point, really is.

import { briefly, call, upload } from "./api.js";
import { bytesOf } from "./cameras.js";
import { close, noting, open, toast } from "./dialogs.js";
import { $, make, quoted } from "./dom.js";
import { refresh } from "./known.js";
import { Viewer } from "./viewer.js";

const dialog = $("correction");
const viewer = new Viewer($("correction-viewer"));

/** Asks about a `detection` or a `point` of a still. `onChange` hears of a correction or its undoing. */
export function correct(still, { detection, point }, mirrored, onChange) {
  viewer.show({ ...still, detections: detection ? [detection] : [], point }, mirrored);
  $("correction-title").textContent = detection ? `Is this ${quoted(detection.name)}?` : "What is this?";
  $("right-label").textContent = detection ? "No, it is called" : "It is called";
  $("right-name").value = $("correction-note").textContent = "";
  $("verdicts").hidden = !detection;

  const say = (remark) =>
    noting($("correction-note"), async () => {
      $("correction-choices").disabled = true;
      const sending = send(still, detection ? { box: detection.box } : { point }, remark);
      const { lesson } = await sending.finally(() => ($("correction-choices").disabled = false));
      await close(dialog);
      const changed = () => refresh().then(onChange);
      const undo = () => call("DELETE", `corrections/${lesson}`).then(changed);
      const news = remark.is ? `That is ${quoted(remark.is)}.` : `That is not ${quoted(remark.is_not)}.`;
      toast(`Got it. ${news}`, { label: "Undo", run: undo });
      await changed();
    });
  $("is-right").onclick = () => say({ is: detection.name });
  $("is-not").onclick = () => say({ is_not: detection.name });
  $("correction-form").onsubmit = (event) => {
    event.preventDefault();
    const name = $("right-name").value.trim().normalize();
    say({ is: name, is_not: name === detection?.name ? null : detection?.name });
  };
  open(dialog);
}

async function send({ picture, size }, { box, point }, remark) {
  // The picture in hand may be a smaller copy of the one that the box refers to.
  const image = make("img", { src: picture });
  await image.decode();
  const scaled = (numbers) => numbers?.map((number) => (number * image.naturalWidth) / size[0]);
  return briefly(async (signal) => {
    const [id] = await upload([new File([bytesOf(picture)], "picture.jpg")], signal);
    return call("POST", "corrections", { json: { upload: id, box: scaled(box), point: scaled(point), ...remark } });
  });
}
