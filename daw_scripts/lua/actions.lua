-- What a key does: ask for the options if there are any, and leave a ticket for the listener.
local import = ...
local files, host, osc, settings = import("files"), import("host"), import("osc"), import("settings")

local THEME = { "theme", "Theme" }
local LYRICS = { "lyrics_text", "Own lyrics (/ ends a line)" }
local TAKES = { "takes", "Takes" }
local HEARD = { "heard", "Old words (if they were misheard)" }
local CHANGE = { "change", "Change: vocal / accompaniment / both" }
local LOCK = { "lock", "Words or lines to keep" }
local DIALOGS = {
  draft = { title = "Draft a vocal", THEME, LYRICS, TAKES },
  words = { title = "Write words for the melody", THEME, TAKES },
  sing = { title = "Sing the melody", LYRICS },
  redo = { title = "Redo the selected bars", { "change", "Change: notes / words / both" }, THEME, LOCK, TAKES },
  continue = { title = "Continue the melody", THEME, LYRICS, TAKES },
  vary = { title = "Vary the melody", { "amount", "Amount (like 30%)" }, TAKES },
  harmony = { title = "Add a harmony", { "side", "Side: above / below" } },
  export = { title = "Export the melody", { "formats", "Formats (all if empty)" }, { "out", "Folder" } },
  edit = { title = "Edit the audio", LYRICS, HEARD, CHANGE, TAKES },
}
local MORE = "More (name=value; ...)"

local function trimmed(text) return text:match("^%s*(.-)%s*$") end

local function as_typed(options)
  local parts = {}
  for name, value in pairs(options) do parts[#parts + 1] = name .. "=" .. value end
  table.sort(parts)
  return table.concat(parts, "; ")
end

-- Returns nil if the user cancels. Options with no box of their own pass through by name.
local function ask(command)
  local dialog, last, labels, defaults = DIALOGS[command], settings.recall(command), {}, {}
  last.heard, last.lock, last.lines = nil, nil, nil -- they were those of another region
  for index, field in ipairs(dialog) do
    labels[index], defaults[index] = field[2], (last[field[1]] or ""):gsub("\n", " / ")
    last[field[1]] = nil
  end
  labels[#dialog + 1], defaults[#dialog + 1] = MORE, as_typed(last)
  local answers, options = host.ask("Songbridge: " .. dialog.title, labels, defaults), {}
  if not answers then return nil end
  for index, field in ipairs(dialog) do
    local answer = trimmed(answers[index])
    if field == LYRICS then answer = answer:gsub("%s*/%s*", "\n") end
    options[field[1]] = answer ~= "" and answer or nil
  end
  for entry in answers[#dialog + 1]:gmatch("[^;]+") do
    local name, equals, value = entry:match("^%s*%-*([^=]*)(=?)(.*)$")
    if trimmed(name) ~= "" then options[trimmed(name):gsub("-", "_")] = equals == "" and "1" or trimmed(value) end
  end
  return options
end

local function act(action)
  host.wake_listener()
  local options = {}
  if DIALOGS[action] then options = ask(action) end
  if not options then return end
  options.sent, options.project = os.time(), host.project()
  files.write(settings.ticket, osc.encode(action, "", options))
end

return function(action)
  local succeeded, problem = pcall(act, action)
  if not succeeded then host.alert(tostring(problem)) end
end
