// Keeps the page up to date, and sends its forms without leaving it.

const PAUSE = 2000;
const [lost, news] = ['lost', 'news'].map(id => document.getElementById(id));
let asked = 0, fading;

const fields = node => [...node.querySelectorAll?.(':is(input, textarea)[name=text]') ?? []];
const hasDraft = node => fields(node).some(field => field.value.trim());

// Makes `old` read like `fresh` by the smallest changes, so that typed text, the focus and what is unfolded stay.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // These are the reader's: an unfolded part, a box dragged larger, a form on its way.
    if (['open', 'style', 'aria-busy'].includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name); else old.setAttribute(name, value);
  }

  const keyOf = node => node.id || node.nodeName;
  const spare = new Map([...old.childNodes].map(node => [keyOf(node), []]));
  [...old.childNodes].reverse().forEach(node => spare.get(keyOf(node)).push(node));
  const pairs = [...fresh.childNodes].map(node => [spare.get(keyOf(node))?.pop(), node]);
  for (const node of [...spare.values()].flat()) {
    if (hasDraft(node)) node.classList.add('gone'); else node.remove();
  }
  let previous = null;
  for (const [kept, node] of pairs) {
    if (kept) update(kept, node);
    // An element that is moved loses the focus, and those that stay are never out of order.
    const isInPlace = kept && (kept.contains(document.activeElement) || kept.previousSibling === previous);
    if (!isInPlace) old.insertBefore(kept ?? node, previous ? previous.nextSibling : old.firstChild);
    previous = kept ?? node;
  }
}

async function refresh() {
  const turn = ++asked;
  try {
    const reply = await fetch(`/${location.search}`);
    const text = await reply.text();
    if (turn !== asked) return;
    lost.textContent = reply.ok ? '' : text;
    if (!reply.ok) return;
    const fresh = new DOMParser().parseFromString(text, 'text/html');
    document.title = fresh.title;
    for (const part of ['nav', 'main']) update(document.querySelector(part), fresh.querySelector(part));
  } catch {
    lost.textContent = 'This page is out of date, since `serve` does not answer. Your runs are not affected.';
  }
}

function say(text, isRefusal) {
  clearTimeout(fading);
  news.textContent = text;
  news.classList.toggle('refused', isRefusal);
  if (!isRefusal) fading = setTimeout(() => news.textContent = '', 8000);
}

document.addEventListener('submit', async event => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  form.ariaBusy = 'true';
  try {
    const body = new URLSearchParams(new FormData(form, event.submitter));
    const reply = await fetch(form.action, { method: 'POST', body });
    say(await reply.text(), !reply.ok);
    if (reply.ok) fields(form).forEach(field => field.value = '');
  } catch {
    say('That was not sent, since `serve` does not answer.', true);
  }
  form.ariaBusy = null;
  refresh();
});

document.addEventListener('keydown', ({ key, ctrlKey, metaKey, target }) => {
  if (key === 'Escape') say('', false);
  if (key === 'Enter' && (ctrlKey || metaKey) && target.matches('textarea')) target.form.querySelector('button').click();
});
news.addEventListener('click', () => say('', false));

(function again() {
  setTimeout(() => refresh().then(again), PAUSE);
})();
