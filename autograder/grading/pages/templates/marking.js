"use strict";
const $ = (id) => document.getElementById(id);
const { heading, file, questions, answers } = JSON.parse($("data").textContent);
const CRITERION_KEYS = "qwertyuio";
const COMMENT_KEYS = "asdfghjkl";
const NO_MARK = { score: null, comment: "", met: [], edited: 0 };

// Each mark is stored by itself, so that two tabs cannot write over each other's work.
const unstored = new Map();
function recall(key, fallback) {
  if (unstored.has(key)) return unstored.get(key);
  try {
    return JSON.parse(localStorage.getItem(`transformer-course ${key}`)) ?? fallback;
  } catch {
    return fallback;
  }
}
function remember(key, value) {
  try {
    localStorage.setItem(`transformer-course ${key}`, JSON.stringify(value));
    unstored.delete(key);
  } catch {
    unstored.set(key, value);
    $("warning").hidden = false;
  }
}
const ours = (name) => `${heading.batch} ${name}`;
const commentsKey = (question) => `comments ${heading.marker} ${question.id}`;
const storedMarks = () => answers.map((_, index) => recall(ours(index), NO_MARK));

let marks = storedMarks();
let place = recall(ours("place"), 0);
let lastDigit = null; // so that typing 1.5 gives 1.5, although the 1 moved on
const question = () => questions[answers[place].question];
const savedComments = () => recall(commentsKey(question()), []);
const isMarked = (index) => marks[index].score !== null;
const placesOf = (number) => [...answers.keys()].filter((each) => answers[each].question === number);
const lastEdit = () => marks.reduce((latest, mark) => Math.max(latest, mark.edited), 0);
const isSaved = () => lastEdit() <= recall(ours("saved"), 0);
const say = (words) => ($("status").textContent = words);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
function choice(key, onclick, ...content) {
  const hint = key ? [element("kbd", {}, key.toUpperCase())] : [];
  return element("button", { className: "choice", onclick }, ...hint, ...content);
}
function press(buttons, isOn) {
  buttons.forEach((button, index) => button.setAttribute("aria-pressed", isOn(index)));
}

function drawMark() {
  const mark = marks[place];
  const comments = savedComments();
  press($("criteria").querySelectorAll("button"), (index) => mark.met.includes(index));
  press($("scores").querySelectorAll("button"), (points) => mark.score === points);
  press($("saved").querySelectorAll(".choice"), (index) => mark.comment.includes(comments[index]));
  if (document.activeElement !== $("points")) {
    $("points").value = mark.score ?? "";
    $("points").removeAttribute("aria-invalid");
  }
  if ($("comment").value !== mark.comment) $("comment").value = mark.comment;
  questions.forEach(({ title }, number) => {
    const places = placesOf(number);
    const text = `${title} (${places.filter(isMarked).length} of ${places.length})`;
    $("questions").options[number].text = text;
  });
  const marked = marks.filter((each) => each.score !== null).length;
  Object.assign($("progress"), { max: answers.length, value: marked });
  $("count").textContent = `${marked} of ${answers.length} marked`;
  $("done").hidden = marked < answers.length;
  $("done").textContent = isSaved()
    ? `All marked and saved. Send ${file} to the instructor.`
    : "All marked. Press Save marks, and send that file to the instructor.";
}

function drawComments() {
  const rows = savedComments().map((text, index) => {
    const forget = element("button", { onclick: () => forgetComment(index) }, "×");
    forget.setAttribute("aria-label", `Forget the comment: ${text}`);
    const use = choice(COMMENT_KEYS[index], () => toggleComment(index), element("span", {}, text));
    return element("div", {}, use, forget);
  });
  $("saved").replaceChildren(...rows);
}

function drawQuestion() {
  const { lesson, title, points, criteria } = question();
  $("questions").selectedIndex = answers[place].question;
  $("lesson").textContent = lesson;
  $("title").textContent = title;
  $("out-of").textContent = `of ${points}`;
  for (const part of ["prompt", "guide", "model"]) $(part).innerHTML = question()[part];
  const rows = criteria.map((each, index) => {
    const content = [element("b", {}, `+${each.points}`), element("span", { innerHTML: each.html })];
    return choice(CRITERION_KEYS[index], () => toggleCriterion(index), ...content);
  });
  $("criteria").replaceChildren(...rows);
  const whole = [...Array(points < 10 ? Math.floor(points) + 1 : 0).keys()];
  const buttons = whole.map((each) => element("button", { onclick: () => give(each) }, each));
  $("scores").replaceChildren(...buttons);
  drawComments();
}

function go(index, redraw = false) {
  if (!answers[index]) return;
  const isNewQuestion = answers[index].question !== answers[place].question;
  place = index;
  remember(ours("place"), place);
  if (isNewQuestion || redraw) drawQuestion();
  const { html, copies, names, question: number } = answers[place];
  const places = placesOf(number);
  $("place").textContent = `Answer ${place - places[0] + 1} of ${places.length}`;
  const shared = copies > 1 ? `${copies} learners wrote this` : "";
  $("who").textContent = [names.join("; "), shared].filter(Boolean).join(": ");
  $("answer").innerHTML = html;
  $("answer").scrollTop = $("answer").parentElement.scrollTop = 0;
  $("answer").focus({ preventScroll: true });
  drawMark();
  drawMore();
}

function drawMore() {
  const { scrollTop, clientHeight, scrollHeight } = $("answer");
  $("more").hidden = scrollHeight - scrollTop - clientHeight < 20;
}

function goToUnmarked() {
  const order = [...answers.keys()].map((step) => (place + 1 + step) % answers.length);
  go(order.find((index) => !isMarked(index)) ?? place);
}

function change(parts) {
  marks[place] = { ...marks[place], ...parts, edited: Math.max(Date.now(), lastEdit() + 1) };
  remember(ours(place), marks[place]);
  drawMark();
}

function setScore(score) {
  const { points, criteria } = question();
  change({ score, met: score === points ? [...criteria.keys()] : [] });
}

function moveOn() {
  const words = `${$("place").textContent} got ${marks[place].score} of ${question().points}.`;
  const before = question();
  go(Math.min(place + 1, answers.length - 1));
  say(before === question() ? words : `${words} This is a new question: ${question().title}.`);
}

function give(score) {
  if (score > question().points) return say(`This question has only ${question().points} points.`);
  setScore(score);
  const marked = place;
  moveOn();
  return marked;
}

function toggleCriterion(index) {
  const { criteria, points } = question();
  if (!criteria[index]) return;
  const before = marks[place].met;
  const met = before.includes(index) ? before.filter((each) => each !== index) : [...before, index];
  const sum = met.reduce((total, each) => total + criteria[each].points, 0);
  change({ met, score: Math.min(points, Number(sum.toFixed(4))) });
  say(`${marks[place].score} of ${points}. Enter goes on.`);
}

function toggleComment(index) {
  const text = savedComments()[index];
  if (!text) return;
  const { comment } = marks[place];
  const changed = comment.includes(text) ? comment.replace(text, "") : `${comment}\n${text}`;
  change({ comment: changed.replace(/\n\n(?=\S)/g, "\n").trim() });
}

function setComments(comments) {
  remember(commentsKey(question()), comments);
  drawComments();
  $("answer").focus();
  drawMark();
}
const forgetComment = (index) => setComments(savedComments().filter((_, each) => each !== index));

function keepComment() {
  const known = savedComments();
  const text = known.reduce((rest, each) => rest.replace(each, ""), marks[place].comment).trim();
  if (text) setComments([...known, text]);
  else say("Type a new comment first.");
}

function typePoints() {
  const text = $("points").value.trim().replace(",", ".");
  const isValid = !text || (/^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= question().points);
  $("points").setAttribute("aria-invalid", !isValid);
  // Or else typing 15 for 1.5 would leave the 1 behind as the mark.
  setScore(isValid && text ? Number(text) : null);
  say(isValid ? "" : `Points go from 0 to ${question().points}. This answer has no mark.`);
}

function startTyping(text) {
  $("points").focus();
  if (!text) return $("points").select();
  $("points").value = text;
  typePoints();
}

function save() {
  const given = Object.fromEntries([...marks.entries()].filter(([, mark]) => mark.edited));
  const comments = questions.map((each) => recall(commentsKey(each), []));
  const content = new Blob([JSON.stringify({ ...heading, marks: given, comments })]);
  element("a", { href: URL.createObjectURL(content), download: file, target: "_self" }).click();
  remember(ours("saved"), lastEdit());
  drawMark();
  say(`Saved ${file}. You can send it now, and a later one as well.`);
}

async function load() {
  const [chosen] = $("file").files;
  if (!chosen) return;
  const saved = await chosen.text().then(JSON.parse).catch(() => null);
  $("file").value = "";
  if (saved?.batch !== heading.batch) return say(`${chosen.name} is damaged, or is not from this page.`);
  marks.forEach((mark, index) => {
    if (saved.marks[index]?.edited > mark.edited) remember(ours(index), saved.marks[index]);
  });
  questions.forEach((each, number) => {
    const both = [...recall(commentsKey(each), []), ...saved.comments[number]];
    remember(commentsKey(each), [...new Set(both)]);
  });
  marks = storedMarks();
  go(place, true);
  say(`Loaded ${chosen.name}. Any newer mark here was kept.`);
}

function finishAnswer() {
  if (isMarked(place) && answers[place + 1] && !isMarked(place + 1)) moveOn();
  else goToUnmarked();
}

// What a key does, or nothing if it is the browser's.
function actionFor(event) {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const leave = () => ($("answer").focus(), drawMark());
  if (event.ctrlKey || event.metaKey) return { s: save, Enter: keepComment }[key];
  if (event.altKey || event.isComposing || target === $("questions")) return;
  if (target === $("comment")) return event.shiftKey ? null : { Escape: leave, Enter: leave }[key];
  if (target === $("points")) return { Escape: leave, Enter: () => isMarked(place) && finishAnswer() }[key];
  const typed = lastDigit;
  lastDigit = null;
  if (/^\d$/.test(key)) {
    if (question().points >= 10) return () => startTyping(key);
    return () => (lastDigit = { at: give(Number(key)), key });
  }
  if (/^[.,]$/.test(key) && Number.isInteger(typed?.at)) {
    return () => (go(typed.at), startTyping(`${typed.key}.`));
  }
  if (CRITERION_KEYS.includes(key)) return () => toggleCriterion(CRITERION_KEYS.indexOf(key));
  if (COMMENT_KEYS.includes(key)) return () => toggleComment(COMMENT_KEYS.indexOf(key));
  return {
    ArrowLeft: () => go(place - 1),
    ArrowRight: () => go(place + 1),
    Enter: target.closest("button, summary, a") ? null : finishAnswer,
    c: () => $("comment").focus(),
    p: () => startTyping(""),
    x: $("clear").onclick,
  }[key];
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action(); // a held key marks one answer
});
// After a click, Enter goes on to the next answer and does not press that button again.
document.addEventListener("click", (event) => {
  if (event.detail && event.target.closest("button, summary")) $("answer").focus({ preventScroll: true });
});
addEventListener("storage", () => ((marks = storedMarks()), drawComments(), drawMark()));
addEventListener("beforeunload", (event) => unstored.size && !isSaved() && event.preventDefault());

$("questions").append(...questions.map(() => new Option()));
$("questions").onchange = () => {
  const places = placesOf($("questions").selectedIndex);
  go(places.find((index) => !isMarked(index)) ?? places[0]);
};
$("comment").oninput = () => change({ comment: $("comment").value });
$("answer").onscroll = drawMore;
$("answer").addEventListener("load", drawMore, true); // a picture has no height until then
new ResizeObserver(drawMore).observe($("answer"));
$("points").oninput = typePoints;
$("previous").onclick = () => go(place - 1);
$("next").onclick = () => go(place + 1);
$("unmarked").onclick = goToUnmarked;
$("clear").onclick = () => setScore(null);
$("keep").onclick = keepComment;
$("save").onclick = save;
$("load").onclick = () => $("file").click();
$("file").onchange = load;
go(place, true);
