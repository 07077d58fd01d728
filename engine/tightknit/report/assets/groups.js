// The list of groups: each one's details, and the search for a node.
const GROUPS_AT_FIRST = 25;
const ROWS_AT_A_TIME = 200;
const MATCHES = 12;

// Listed members come group by group and side by side. `owners` has each one's place and side.
const owners = [];
const firsts = (data.members?.counts ?? []).map((counts, place) =>
  counts.map((count, side) => {
    for (let at = 0; at < count; at++) owners.push([place, side]);
    return owners.length - count;
  }),
);
const placesOf = new Map();
owners.forEach(([place], member) => {
  const vertex = data.members.vertex[member];
  if (!placesOf.has(vertex)) placesOf.set(vertex, []);
  placesOf.get(vertex).push(place);
});

const membersOf = (place, side) =>
  range(data.members.counts[place][side]).map((at) => firsts[place][side] + at);
const entryOf = (place) => byId(`group-${data.ids[place]}`);
const linkTo = (place, text) =>
  html("a.group", { href: `#group-${data.ids[place]}` }, text ?? `Group ${data.ids[place]}`);
const headed = (first, others, body) =>
  html(
    "table",
    html(
      "thead",
      html(
        "tr",
        html("th", first),
        others.map((title) => html("th.number", title)),
      ),
    ),
    body,
  );

function nameOf(member) {
  const [name, id] = [data.members.name[member], data.members.id?.[member]];
  return [html("bdi", name), id !== undefined && id !== name && [" ", html("bdi.muted", id)]];
}

function memberColumns(place, members) {
  const { strength, edges, expected_edges: expected, confidence, degree, vertex } = data.members;
  const most = Math.max(1, strength[members[0]]);
  const others = (member) => placesOf.get(vertex[member]).filter((other) => other !== place);
  const columns = data.drawings
    ? {
        Share: (member) => [percent(strength[member]), bar(strength[member])],
        "Edges inside": (member) => [
          whole(edges[member]),
          html("span.muted", ` of ${whole(degree[member])}`),
        ],
        Expected: (member) => figure(expected[member]),
      }
    : {
        [data.strength]: (member) => [
          strength[member].toFixed(most < 10 ? 2 : 1),
          bar(strength[member] / most),
        ],
        Confidence: (member) => percent(confidence[member]),
        Edges: (member) => whole(degree[member]),
      };
  if (members.some((member) => others(member).length)) {
    columns["Also in"] = (member) => [
      others(member)
        .slice(0, 3)
        .map((other) => [" ", linkTo(other, String(data.ids[other]))]),
      others(member).length > 3 && " …",
    ];
  }
  return columns;
}

function memberList(place, side, sought) {
  const [members, size] = [membersOf(place, side), data.sizes[place][side]];
  const columns = memberColumns(place, members);
  const body = html("tbody");
  const more = html("button.more", "Show more");
  const extend = (count) => {
    for (const member of members.slice(body.children.length, count)) {
      const cells = Object.values(columns).map((cell) => html("td.number", cell(member)));
      body.append(html(member === sought ? "tr.found" : "tr", html("td", nameOf(member)), cells));
    }
    more.hidden = body.children.length === members.length;
  };
  extend(members.indexOf(sought) + ROWS_AT_A_TIME);
  more.addEventListener("click", () => extend(body.children.length + ROWS_AT_A_TIME));
  const part = members.length < size;
  const title = `${part ? `The strongest ${whole(members.length)} of ` : ""}${counted(size, data.nouns[side])}`;
  return html("div.scroll", headed(title, Object.keys(columns), body), more);
}

function partnerList(place) {
  const rows = data.partners[place].map(([other, edges, density, lift]) => {
    const members = data.nouns.flatMap((_, side) => membersOf(other, side).slice(0, 3)).slice(0, 3);
    const some = members.map((member, at) => [
      at ? ", " : ": ",
      html("bdi", clip(data.members.name[member], 24)),
    ]);
    const who = other === place ? "Itself" : [linkTo(other), some, sum(data.sizes[other]) > 3 && ", …"];
    return html(
      "tr",
      html("td", who),
      [whole(edges), percent(density), `${figure(lift)}×`].map((text) => html("td.number", text)),
    );
  });
  if (!rows.length)
    return html("p.note", "It is linked to no listed group more densely than the graph's average.");
  return html("div", headed("Most densely linked to", ["Edges", "Density", "Lift"], html("tbody", rows)));
}

function fillIn(place, sought) {
  const entry = entryOf(place);
  entry.querySelector(".detail")?.remove();
  const sides = range(data.nouns.length).filter((side) => data.sizes[place][side]);
  const lists = html(
    "div.lists",
    sides.map((side) => memberList(place, side, sought)),
  );
  const drawing = data.drawings && html("figure");
  const tint = isTinted(place) ? `.${colour(place)}` : "";
  const pair = html("div.pair", drawing ? [drawing, lists] : [lists, partnerList(place)]);
  entry.append(html(`div.detail${tint}`, data.stories && html("p", data.stories[place]), pair));
  if (drawing) paint(drawing, (width) => drawGroup(place, width));
}

function reveal(place, sought) {
  const entry = entryOf(place);
  entry.hidden = false;
  entry.open = true;
  fillIn(place, sought);
  entry.scrollIntoView();
  const row = entry.querySelector(".found");
  if (row) {
    const list = row.closest(".scroll");
    list.scrollTop +=
      row.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 2;
    row.scrollIntoView({ block: "nearest" });
  }
}

// Letter case and accents do not count.
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
let searchable;

function search(typed) {
  const query = folded(clip(typed.trim(), data.nameLength));
  if (!query) return [];
  searchable ??= [data.members.name, data.members.id].filter(Boolean).map((names) => names.map(folded));
  const tiers = [new Map(), new Map(), new Map()];
  owners.forEach((_, member) => {
    const texts = searchable.map((names) => names[member]);
    if (!texts.some((text) => text.includes(query))) return;
    const tier = tiers[texts.includes(query) ? 0 : texts.some((text) => text.startsWith(query)) ? 1 : 2];
    const vertex = data.members.vertex[member];
    tier.set(vertex, [...(tier.get(vertex) ?? []), member]);
  });
  const nodes = tiers.flatMap((tier) => [...tier.values()]);
  const items = nodes.slice(0, MATCHES).map((members) => {
    const side = data.nouns.length > 1 && html("span.muted", ` (${data.nouns[owners[members[0]][1]]})`);
    const links = members.map((member) => [
      " ",
      fill(linkTo(owners[member][0]), [], [{ "data-member": member }]),
    ]);
    return html("li", nameOf(members[0]), side, links);
  });
  const whose = data.complete ? "member of any group" : "listed member";
  const remarks = [
    nodes.length > MATCHES && `These are the first ${MATCHES} of ${whole(nodes.length)} matches.`,
    !tiers[0].size && `No ${whose} ${nodes.length ? "has exactly that name" : "matches"}.`,
    !data.complete &&
      !tiers[0].size &&
      "This page lists only a part of the members; members.parquet has all.",
  ].filter(Boolean);
  return [html("ul", items), remarks.length > 0 && html("p.note", remarks.join(" "))].filter(Boolean);
}

// The first groups, a button for the rest, and where each group has one side, a choice of side.
function addControls(entries) {
  const list = entries[0].parentNode;
  const more = list.appendChild(html("button.more"));
  let side;
  const show = (most) => {
    const chosen = entries.filter((_, place) => side === undefined || data.sizes[place][side]);
    const visible = new Set(chosen.slice(0, most));
    entries.forEach((entry) => (entry.hidden = !visible.has(entry)));
    more.hidden = chosen.length <= most;
    more.textContent = `Show ${whole(chosen.length - most)} more`;
  };
  more.addEventListener("click", () => show(entries.length));
  show(GROUPS_AT_FIRST);
  if (!data.sizes.every((sizes) => sizes.includes(0))) return;
  const buttons = ["All", ...data.nouns.map(capital)].map((title, at) => {
    const button = html("button", { "aria-pressed": at === 0 }, `${title} groups`);
    button.addEventListener("click", () => {
      side = at ? at - 1 : undefined;
      buttons.forEach((each) => each.setAttribute("aria-pressed", each === button));
      show(GROUPS_AT_FIRST);
    });
    return button;
  });
  list.before(html("div.filters", buttons));
}

function startGroups() {
  const entries = data.ids.map((_, place) => entryOf(place));
  entries.forEach((entry, place) =>
    entry.addEventListener("toggle", () => entry.open && !entry.querySelector(".detail") && fillIn(place)),
  );
  addControls(entries);
  entries[0].open = true;
  fillIn(0);
  byId("search").addEventListener("input", (event) =>
    byId("matches").replaceChildren(...search(event.target.value)),
  );
  const placeAt = (address) => data.ids.findIndex((id) => address === `#group-${id}`);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    const place = placeAt(link?.getAttribute("href"));
    if (place < 0) return;
    event.preventDefault();
    reveal(place, Number(link.dataset.member));
  });
  if (placeAt(location.hash) >= 0) reveal(placeAt(location.hash));
}
