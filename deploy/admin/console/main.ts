// The admin console: signs in, and says whether the cluster is well. Each part keeps itself up to date.
import { hasToken, setToken, wordsOf } from "./api.js";
import { find, poll, setText } from "./page.js";
import { refreshProcesses } from "./processes.js";
import "./sessions.js";

const signIn = find("#sign-in", HTMLFormElement);
const main = find("main", HTMLElement);

function showHealth(trouble: string | undefined): void {
  const health = find("#health", HTMLElement);
  setText(health, trouble ?? "Live");
  health.className = `badge ${trouble ? "bad" : "good"}`;
  main.hidden = !(signIn.hidden = hasToken());
}

showHealth(hasToken() ? undefined : "Signed out");
poll(1000, async () => {
  try {
    showHealth(await refreshProcesses());
    main.classList.remove("stale");
  } catch (error) {
    showHealth(hasToken() ? wordsOf(error) : "That token is not this cluster's");
    main.classList.add("stale");
  }
});

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(find("#token", HTMLInputElement).value);
  signIn.reset();
});
