// Light or dark: the system's choice, until the reader makes one.
"use strict";

const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
root.classList.add("js");

function isDark() {
  return root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches;
}

// A browser may refuse storage to a file, and the choice then lasts as long as the page.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const chosen = stored((storage) => storage.getItem("benchproof theme"));
if (chosen) root.dataset.theme = chosen;

addEventListener("DOMContentLoaded", () => {
  const button = document.getElementById("theme");
  const announce = () => button.setAttribute("aria-pressed", isDark());
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    stored((storage) => storage.setItem("benchproof theme", root.dataset.theme));
    announce();
  });
  systemIsDark.addEventListener("change", announce);
  announce();
});
