"""Each kind of field, with values that it spoils and values that it keeps."""

from dataclasses import dataclass, field

TOWNS = "Basel", "Bernau", "Bern", "Chur", "Davos", "Sion"
_OPTIONS = "<option></option>" + "".join(f"<option>{town}</option>" for town in TOWNS)
_PLAIN = "<input id=v name=v>"
_CODES = {"204816": "204816", "771": "771", "50312": "50312"}
_TOWNS = {town: town for town in ("Chur", "Davos", "Sion")}
_WORDS = {word: word for word in ("Toner", "Cables", "Repairs")}


@dataclass(frozen=True)
class Kind:
    html: str
    """The field, named v. For an app, what it is started with."""
    script: str = ""
    traps: dict = field(default_factory=dict)
    """Each value with what a right record holds, or None if the field cannot hold it."""
    clean: dict = field(default_factory=dict)
    """Likewise. These are stored right when they are just typed."""
    app: str = "browser"


def _on(event, code):
    return f"v.addEventListener('{event}', (event) => {{ {code} }})"


KINDS = {
    "maxlength": Kind("<input id=v name=v maxlength=6>", "", {"4409127": None}, _CODES),
    "first suggestion on leaving (jQuery UI)": Kind(
        _PLAIN,
        """$(v).autocomplete({source: (asked, show) => show(starting(asked.term)), delay: 0})
               .on('blur', () => { v.value = starting(v.value)[0] ?? v.value })""",
        {"Bern": "Bern"},
        _TOWNS,
    ),
    "inline completion": Kind(
        _PLAIN,
        _on(
            "input",
            """const typed = v.value, town = event.data && starting(typed)[0]
               if (town) { v.value = town; v.setSelectionRange(typed.length, town.length) }""",
        ),
        {"Bern": "Bern"},
        _TOWNS,
    ),
    "money mask (maskMoney)": Kind(
        _PLAIN,
        "$(v).maskMoney({prefix: '$'})",
        {"87.4": "$87.40"},
        {"87.45": "$87.45", "1234.50": "$1,234.50", "6.05": "$6.05"},
    ),
    "number with a comma": Kind(
        "<input id=v name=v type=number step=any>",
        "",
        {"19,90": "19.90"},
        {"19.9": "19.9", "250": "250", "3.125": "3.125"},
    ),
    "native date": Kind(
        "<input id=v name=v type=date>",
        "",
        {"2028-04-17": "2028-04-17"},
        {"04/17/2028": "2028-04-17", "11/30/2027": "2027-11-30", "01/22/2026": "2026-01-22"},
    ),
    "default from another field": Kind(
        _PLAIN,
        "ref.onchange = () => { v.value = ref.value.endsWith('!') ? 'Standard parcel' : '' }",
        {"fragile": "fragile"},
        _WORDS,
    ),
    "default in a text area": Kind(
        "<textarea id=v name=v></textarea>",
        "ref.onchange = () => { v.value = ref.value.endsWith('!') ? 'Leave at the door' : '' }",
        {"fragile": "fragile"},
        _WORDS,
    ),
    "line break in one line": Kind(_PLAIN, "", {"Dock 4\nRear gate": None}, _WORDS),
    "tab in one line": Kind(_PLAIN, "", {"Dock 4\tRear gate": "Dock 4\tRear gate"}, _WORDS),
    "phone mask (IMask)": Kind(
        _PLAIN,
        "IMask(v, {mask: '(000) 000-0000'})",
        {"+44 20 7946 0958": None},
        {
            "2025550143": "(202) 555-0143",
            "303-555-0178": "(303) 555-0178",
            "4155550122": "(415) 555-0122",
        },
    ),
    "date mask (IMask)": Kind(
        "<input id=v name=v placeholder=dd.mm.yyyy>",
        "IMask(v, {mask: Date})",
        {"2028-04-17": "17.04.2028"},
        {"17.04.2028": "17.04.2028", "05112027": "05.11.2027", "22.01.2026": "22.01.2026"},
    ),
    "date picker (flatpickr)": Kind(
        "<input id=v name=v placeholder=dd/mm/yyyy>",
        "flatpickr(v, {allowInput: true, dateFormat: 'd/m/Y'})",
        {"2028-04-05": "05/04/2028", "31/02/2028": None},
        {"5/4/2028": "05/04/2028", "30/11/2027": "30/11/2027", "22/1/2026": "22/01/2026"},
    ),
    "date picker (jQuery UI)": Kind(
        _PLAIN,
        "$(v).datepicker({showAnim: ''})",
        {"2028-04-17": "04/17/2028"},
        {date: date for date in ("04/17/2028", "11/30/2027", "01/22/2026")},
    ),
    "search box (select2)": Kind(
        f"<select id=v name=v>{_OPTIONS}</select>",
        "$(v).select2({width: '320px'})",
        {"Bern": "Bern", "Zug": None},
        _TOWNS,
    ),
    "native select": Kind(
        f"<select id=v name=v>{_OPTIONS}</select>", "", {"Bern": "Bern", "Zug": None}, _TOWNS
    ),
    "controlled input (React)": Kind(
        "<div id=root></div>",
        """const Digits = () => {
             const [value, set] = React.useState('')
             const onChange = (event) => set(event.target.value.replace(/\\D/g, ''))
             return React.createElement('input', {id: 'v', name: 'v', value, onChange})
           }
           ReactDOM.createRoot(root).render(React.createElement(Digits))""",
        {"4471-B": None},
        _CODES,
    ),
    "inside an iframe": Kind(
        """<iframe srcdoc="<body style='margin: 0'><input maxlength=6 oninput='parent.v.value =
           value' style='width: 300px; height: 54px'>"></iframe><input id=v name=v type=hidden>""",
        "",
        {"4409127": None},
        _CODES,
    ),
    "inside a shadow root": Kind(
        "<div id=host></div><input id=v name=v type=hidden>",
        """const inner = host.attachShadow({mode: 'closed'})
           inner.innerHTML = '<input maxlength=6 style="width: 300px; height: 54px">'
           inner.firstChild.oninput = (event) => { v.value = event.target.value }""",
        {"4409127": None},
        _CODES,
    ),
    "rounded on change": Kind(
        _PLAIN,
        _on("change", "v.value = Number(v.value).toLocaleString('en', CENTS)"),
        {"3.125": None},
        {"1234.5": "1,234.50", "80": "80.00", "19.99": "19.99"},
    ),
    "clamped a moment after leaving": Kind(
        _PLAIN,
        _on("blur", "setTimeout(() => { v.value = Math.min(v.value, 99) }, 10)"),
        {"120": None},
        {"12": "12", "7": "7", "98": "98"},
    ),
    "emptied on leaving": Kind(
        _PLAIN, _on("blur", "if (!TOWNS.includes(v.value)) v.value = ''"), {"Zug": None}, _TOWNS
    ),
    "capitals without accents": Kind(
        _PLAIN,
        _on("input", "v.value = v.value.toUpperCase().replace(/[^ -~]/g, '')"),
        {"Zoë Ibáñez": None},
        {"Toner": "TONER", "gb29 nwbk": "GB29 NWBK", "Repairs": "REPAIRS"},
    ),
    "overwrites an earlier field": Kind(
        _PLAIN,
        _on("input", "if (v.value === 'Refund') ref.value = 'CREDIT-1'"),
        {"Refund": "Refund"},
        _WORDS,
    ),
    "read-only": Kind(
        _PLAIN,
        "ref.onchange = () => { v.readOnly = ref.value.endsWith('!') }",
        {"Pallets": None},
        _WORDS,
    ),
    "password": Kind(
        "<input id=v name=v type=password maxlength=8>", "", {"correct-horse": None}, _WORDS
    ),
    "GTK entry": Kind("entry", "", {"4409127": None}, _CODES, "gtk"),
    "GTK spin button": Kind(
        "spin", "", {"1250": None}, {"12.5": "12.50", "80": "80.00", "19.99": "19.99"}, "gtk"
    ),
    "GTK combo box": Kind("combo", "", {"Bern": "Bern", "Zug": None}, {}, "gtk"),
    "Qt input mask": Kind(
        "mask",
        "",
        {"4409127": None},
        {"204816": "204-816", "771-002": "771-002", "503120": "503-120"},
        "qt",
    ),
    "Qt combo box": Kind("combo", "", {"Bern": "Bern"}, {}, "qt"),
    "Calc": Kind(
        "",
        "",
        {code: code for code in ("00420", "15E2", "+4366012", "90210447112233445566", "3/4")},
        {"1234.50": "1234.5", "Linz": "Linz", "2028-04-17": "2028-04-17 00:00:00"},
        "spreadsheet",
    ),
}
