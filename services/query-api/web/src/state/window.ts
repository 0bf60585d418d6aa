import { Cell } from "../model/cell";

/** The width below which the style sheets give a row several lines. */
const media = matchMedia("(width < 780px)");

export const narrowWindow = new Cell(media.matches);
media.addEventListener("change", () => narrowWindow.set(media.matches));
