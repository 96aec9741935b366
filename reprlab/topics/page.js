// A theme's rows are made only when it is opened, a few at a time, since a page may hold 100,000.
const { texts, members } = JSON.parse(document.getElementById("rows").textContent);
for (const theme of document.querySelectorAll(".theme")) {
  const rows = members[theme.dataset.place], list = theme.querySelector(".rows"), button = theme.querySelector("button");
  const show = (count) => {
    list.append(...rows.slice(list.children.length, list.children.length + count).map((row) =>
      Object.assign(document.createElement("li"), { textContent: texts[row], dir: "auto" })));
    button.hidden = list.children.length >= rows.length;
  };
  theme.addEventListener("toggle", () => list.children.length || show(15));
  button.addEventListener("click", () => show(100));
}
