import { Cell } from "../model/cell";

export type Theme = "light" | "dark";

const storageName = "aep.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** The user's choice, or else the system's. */
export const theme = new Cell<Theme>("light");

function apply(): void {
  const chosen = localStorage.getItem(storageName);
  const name = (chosen ? chosen === "dark" : systemIsDark.matches) ? "dark" : "light";
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

export function chooseTheme(name: Theme): void {
  localStorage.setItem(storageName, name);
  apply();
}

systemIsDark.addEventListener("change", apply);
apply();
