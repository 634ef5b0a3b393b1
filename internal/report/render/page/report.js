"use strict";
const form = document.getElementById("filters");
const fields = form.elements;
const scenarios = [...document.querySelectorAll(".scenario")].map(element => ({
  element,
  status: element.dataset.status,
  area: element.closest(".area").dataset.area,
  tags: element.dataset.tags.toLowerCase().split(" "),
  text: element.textContent.toLowerCase(),
}));

// A word that starts with @ must be a whole tag, so that @gh-21 does not find @gh-2100.
function matches(scenario) {
  const words = `${fields.text.value} ${fields.profile.value}`.toLowerCase().split(/\s+/);
  const status = fields.status.value;
  return words.every(word => word.startsWith("@") ? scenario.tags.includes(word) : scenario.text.includes(word))
    && (status === "not-passed" ? scenario.status !== "passed" : ["", scenario.status].includes(status))
    && ["", scenario.area].includes(fields.area.value);
}

function filter() {
  for (const scenario of scenarios) scenario.element.hidden = !matches(scenario);
  for (const area of document.querySelectorAll(".area")) area.hidden = !area.querySelector(".scenario:not([hidden])");
  fields.shown.value = `${scenarios.filter(scenario => !scenario.element.hidden).length} of ${scenarios.length}`;
}

function openLinkedScenario() {
  const linked = scenarios.find(scenario => `#${encodeURI(scenario.element.id)}` === location.hash);
  if (linked) linked.element.open = true;
}

for (const link of document.querySelectorAll("[data-tag]")) {
  link.addEventListener("click", () => {
    form.reset();
    fields.text.value = link.dataset.tag;
    filter();
  });
}
form.addEventListener("input", filter);
form.addEventListener("submit", event => event.preventDefault());
window.addEventListener("hashchange", openLinkedScenario);

// A few failures are what the reader came for; a great many would bury the list.
const failures = scenarios.filter(scenario => ["failed", "flaky"].includes(scenario.status));
if (failures.length <= 5) for (const failure of failures) failure.element.open = true;
form.hidden = false;
filter();
openLinkedScenario();
