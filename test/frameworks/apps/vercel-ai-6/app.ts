import { play } from "../vercel.ts";
import { identify } from "./telemetry.ts";

await play(identify);
