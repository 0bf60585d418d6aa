import { type ComponentType, lazy } from "react";
import { isRefusal, request } from "./client";

const retryMs = 1000;

const isUp = () => request({ path: "livez" }, "").then(() => true, isRefusal);

/** React's lazy, once the server answers. Chromium never tries an import again that has failed. */
export function lazyWhenUp<Props extends object>(load: () => Promise<{ default: ComponentType<Props> }>) {
  return lazy(async () => {
    while (!(await isUp())) await new Promise((resume) => setTimeout(resume, retryMs));
    return load();
  });
}
