// The name in the page's header. It is the same in every tab, and reviews are saved under it.

const input = document.querySelector("#rater");

export const raterName = () => input.value.trim();

export function requireName() {
  if (raterName()) return raterName();
  input.focus();
  throw new Error("Type your name at the top first, so that raters can be told apart.");
}

export const onNewName = (signal, action) => input.addEventListener("change", action, { signal });

input.value = localStorage.getItem("rater") ?? "";
input.addEventListener("change", () => localStorage.setItem("rater", input.value));
addEventListener("storage", ({ key, newValue }) => {
  if (key !== "rater") return;
  input.value = newValue ?? "";
  input.dispatchEvent(new Event("change"));
});
