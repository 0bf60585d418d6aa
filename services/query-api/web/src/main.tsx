import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { takeTokenFromAddress } from "./api/credentials";
import { queries } from "./api/queries";
import { App } from "./app/App";
import { arrive } from "./app/arrival";
import "./styles/index.css";

takeTokenFromAddress();
await arrive();

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
