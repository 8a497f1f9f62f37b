// Draws a report. Whatever may quote the reader's code goes in as text, never as markup.
const BOOK = new URL("../..", import.meta.url);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className && { className });
  made.append(...children.flat().filter(Boolean));
  return made;
}

const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
const sentence = (text, className) => element("p", className, withCode(text));

function listing(label, text) {
  if (!text) return null;
  const scrollable = Object.assign(element("pre", "", text), { tabIndex: 0 });
  return element("div", "practice-listing", element("p", "practice-label", label), scrollable);
}

function values(label, pairs) {
  const aligned = ([name, text]) => `${name} = ${text.replaceAll("\n", "\n".padEnd(name.length + 4))}`;
  return listing(label, pairs.map(aligned).join("\n"));
}

/** `line` reads "line 3, in f: code". */
function quotation(line) {
  const [place, ...code] = (line ?? "").split(": ");
  return line && (listing(`See ${place}`, code.join(": ")) ?? sentence(`See ${place}.`));
}

function diagnosis({ kind, mistake, message, line, example, reading }) {
  const link = reading && Object.assign(element("a", "", reading.title), { href: new URL(reading.path, BOOK) });
  return element(
    "div",
    "practice-diagnosis",
    mistake && element("p", "practice-mistake", kind === "mistake" ? "A known mistake: " : "The pattern: ", element("code", "", mistake)),
    sentence(message),
    link && element("p", "", "Read: ", link),
    quotation(line),
    example && values("Smallest failing input", example.inputs),
    example && element("div", "practice-pair", values("Expected", example.expected), values("Yours", example.actual)),
  );
}

const passes = (verdict) => verdict.kind === "passed";
const isSolved = (report) => report.verdicts?.every(passes) ?? false;

/** The mark that the assignment would give, where a mistake keeps part of it. */
function credit(verdicts) {
  const total = (points) => Number(verdicts.reduce((sum, verdict) => sum + points(verdict), 0).toFixed(2));
  const earned = total((verdict) => verdict.points * (passes(verdict) ? 1 : verdict.share));
  const text = `With partial credit, this earns ${earned} of ${total((verdict) => verdict.points)} points.`;
  return verdicts.some((verdict) => verdict.share) && sentence(text, "practice-credit");
}

/** A line for each criterion, then each distinct diagnosis once, as in the notebook. */
function results(verdicts) {
  const item = (verdict) =>
    passes(verdict)
      ? element("li", "practice-passed", `Passed on ${verdict.about}`)
      : element("li", "practice-failed", `Failed on ${verdict.about}`);
  const cause = (verdict) => verdict.mistake ?? verdict.kind;
  const failed = verdicts.filter((verdict) => !passes(verdict));
  const distinct = failed.filter((verdict) => failed.find((other) => cause(other) === cause(verdict)) === verdict);
  return [element("ul", "practice-criteria", verdicts.map(item)), credit(verdicts), ...distinct.map(diagnosis)];
}

function drawReport(report) {
  const { error, verdicts, earlier = [], printed, unfinished } = report;
  const headline = () =>
    isSolved(report)
      ? sentence("All checks pass", "practice-headline practice-passed")
      : sentence(`Not yet: ${verdicts.filter(passes).length} of ${verdicts.length} passed`, "practice-headline");
  return [
    ...(error ? [diagnosis(error)] : [headline(), ...results(verdicts)]),
    listing("Printed on the smallest failing input", report.on_failing_input),
    listing("Printed on one of the inputs", report.on_some_input),
    listing("Printed before it stopped", unfinished),
    ...earlier.flatMap((theirs) => [sentence(`Your \`${theirs[0].function}\``, "practice-headline"), ...results(theirs)]),
    listing("Your code printed", printed),
  ].filter(Boolean);
}
