// The two kinds of camera, alike to their users: the browser's own, and the server's.

import { call, server, upload } from "./api.js";
import { make, visibilityChange } from "./dom.js";
import { start } from "./jobs.js";

// The longest side and the JPEG quality of the frames that are sent.
const FOR_FINDING = [640, 0.8];
const FOR_A_LESSON = [960, 0.9];
const VIDEO_BITS_PER_SECOND = 5e6;

// On a busy machine Chromium's default, VP8, loses most of the frames. H.264 keeps them all.
const H264 = "video/webm;codecs=h264";

const TROUBLES = {
  NotAllowedError: "This page is not allowed to use it. Click the icon beside the page's address, allow the camera, and try again.",
  NotFoundError: "No camera is connected. Plug one in, or use a photo or a clip.",
  NotReadableError: "Another program may be using it. Close that, and try again.",
};

export class BrowserCamera {
  query = { camera: "client" };
  #video;
  #stream;
  #canvas = make("canvas");
  #isFresh = true;

  /** Throws an error whose message says what to do. */
  static async open(video, deviceId) {
    if (!navigator.mediaDevices) {
      throw new Error("Browsers share a camera only with HTTPS pages, or with localhost. Start showtell serve with --cert and --key.");
    }
    const wanted = { width: 960, height: 720, frameRate: 30, deviceId: deviceId ? { exact: deviceId } : undefined };
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
      await video.play();
    } catch (error) {
      if (error.name === "OverconstrainedError" && deviceId) return this.open(video); // Unplugged.
      throw new Error(TROUBLES[error.name] ?? `The browser says: ${error.message}.`);
    }
    return new this(video);
  }

  constructor(video) {
    this.#video = video;
    this.#stream = video.srcObject;
    const [track] = this.#stream.getVideoTracks();
    this.id = track.getSettings().deviceId;
    this.mirrored = track.getSettings().facingMode !== "environment";
    track.onended = () => {
      this.hasEnded = true;
      this.onended();
    };
  }

  /** Whether the browser has stopped the picture, as phones do in a hidden tab. It would show things that have gone. */
  get isFrozen() {
    return this.#video.paused || this.#stream.getVideoTracks()[0].muted;
  }

  // A hidden tab is told of no frames, though they still come.
  async #nextFrame() {
    const waiting = new AbortController();
    await Promise.race([new Promise((resolve) => this.#video.requestVideoFrameCallback(resolve)), visibilityChange(waiting.signal)]);
    waiting.abort();
  }

  /** Sends a frame that has not been sent before. Resolves to it, as a data URL. */
  async send(socket, isRecorded) {
    const video = this.#video;
    const [longest, quality] = isRecorded ? FOR_A_LESSON : FOR_FINDING;
    if (!this.#isFresh && !document.hidden) await this.#nextFrame();
    if (this.#isFresh) video.requestVideoFrameCallback(() => (this.#isFresh = true));
    this.#isFresh = false;
    const scale = Math.min(1, longest / Math.max(video.videoWidth, video.videoHeight));
    const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
    const canvas = this.#canvas;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d", { alpha: false, willReadFrequently: true }).drawImage(video, 0, 0, width, height);
    // toBlob waits for the page to be idle, which a live one seldom is.
    const picture = canvas.toDataURL("image/jpeg", quality);
    if (socket.readyState === WebSocket.OPEN) socket.send(bytesOf(picture));
    return picture;
  }

  /** As `recordLive`, but into a file, which holds every frame however slow the job is. */
  film(signal) {
    const mimeType = MediaRecorder.isTypeSupported(H264) ? H264 : "";
    const finish = recorded(this.#stream, signal, { mimeType, videoBitsPerSecond: VIDEO_BITS_PER_SECOND });
    return { finish: async () => ({ files: [await finish()] }) };
  }

  close() {
    stop(this.#stream);
    if (this.#video.srcObject === this.#stream) this.#video.srcObject = null;
  }
}

export class ServerCamera {
  id = "server";
  query = { camera: "server" };
  mirrored = false;

  async send(socket) {
    socket.send("next");
  }

  close() {}
}

/** Starts a job that records the camera. Resolves to that `job`, and to `finish`, which gives footage for `begin`. */
export async function recordLive(camera, path, seconds, signal, microphone) {
  const job = await start(path, { seconds, ...camera.query }, signal);
  const finishSound = microphone && recorded(microphone, signal);
  const finish = async () => {
    await call("POST", `jobs/${job}/enough`, { signal });
    return { job, isRecording: true, mirrored: camera.mirrored, sound: await finishSound?.() };
  };
  return { job, finish };
}

/** The id of the job at `path` for some footage, whose files are sent first if need be. */
export async function begin(path, footage, signal, onProgress) {
  if (footage.job) return footage.job;
  footage.uploads ??= await upload(footage.files, signal, onProgress);
  return start(path, { uploads: footage.uploads }, signal);
}

/** Each camera's `id` and `label`. The browser names its own only once one has been allowed. */
export async function listCameras() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const cameras = devices.filter((device) => device.kind === "videoinput");
  return [
    ...(server.camera ? [{ id: "server", label: `Server: ${server.camera}` }] : []),
    ...cameras.map(({ deviceId, label }) => ({ id: deviceId, label: label || "This device's camera" })),
  ];
}

/** Starts recording a stream. Returns a function that ends it, and resolves to the file. */
export function recorded(stream, signal, options) {
  const recorder = new MediaRecorder(stream, options);
  const file = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => resolve(new File([data], "the recording"));
  });
  recorder.start();
  signal.addEventListener("abort", () => recorder.stop());
  return () => {
    recorder.stop();
    return file;
  };
}

export function stop(stream) {
  for (const track of stream?.getTracks() ?? []) track.stop();
}

export function bytesOf(dataUrl) {
  const text = atob(dataUrl.slice(dataUrl.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return bytes;
}
