-- The stand-in's projects: tempo maps, tracks, items and the files that takes are made of. Tests build with it.
local t = { projects = {}, version = 7 }

local PPQ = 960
local ids = 0

local function new(kind, fields)
  ids = ids + 1
  fields.kind, fields.id = kind, ids
  return fields
end
t.new = new

-- `tempos` are {beat, bpm}, and `meters` {beat, numerator, denominator}.
function t.open(path, tempos, meters)
  t.project = new("ReaProject", {
    path = path, tempos = tempos or { { 0, 120 } }, meters = meters or { { 0, 4, 4 } },
    tracks = {}, markers = {}, selection = { 0, 0 }, history = {}, changes = 0, play_state = 0,
  })
  table.insert(t.projects, t.project)
  return #t.projects
end

function t.seconds(beat)
  local total, tempos = 0, t.project.tempos
  for index, tempo in ipairs(tempos) do
    local after = tempos[index + 1] and tempos[index + 1][1] or math.huge
    total = total + (math.min(beat, after) - tempo[1]) * 60 / tempo[2]
    if beat <= after then return total end
  end
end

function t.beat(seconds)
  for index = #t.project.tempos, 1, -1 do
    local tempo = t.project.tempos[index]
    if seconds >= t.seconds(tempo[1]) or index == 1 then
      return tempo[1] + (seconds - t.seconds(tempo[1])) * tempo[2] / 60
    end
  end
end

-- The first bar, counted from 0, that `is_wanted` accepts: its number, start, end and meter.
function t.bar(is_wanted)
  local before, meters = 0, t.project.meters
  for index, meter in ipairs(meters) do
    local length, after = 4 * meter[2] / meter[3], meters[index + 1] and meters[index + 1][1] or math.huge
    local within = is_wanted(before, meter[1], length)
    local start = meter[1] + within * length
    if start < after then return before + within, start, start + length, meter[2], meter[3] end
    before = before + math.ceil((after - meter[1]) / length)
  end
end

function t.track(name, values)
  for _, track in ipairs(t.project.tracks) do
    if track.P_NAME == name then return track end
  end
  local track = new("MediaTrack", { P_NAME = name, items = {}, B_MUTE = 0, I_SOLO = 0, I_FREEMODE = 0 })
  for key, value in pairs(values or {}) do track[key] = value end
  table.insert(t.project.tracks, track)
  return track
end

function t.blank_item()
  return new("MediaItem", {
    takes = {}, D_POSITION = 0, D_LENGTH = 0, D_VOL = 1, D_FADEINLEN = 0.01, D_FADEOUTLEN = 0.01,
    B_MUTE = 0, B_LOOPSRC = 1, C_LANEPLAYS = 1,
  })
end

function t.blank_take(item)
  return new("MediaItem_Take", { item = item, P_NAME = "", D_STARTOFFS = 0, D_PLAYRATE = 1, D_PITCH = 0, D_VOL = 1 })
end

-- `notes` are {start, length, pitch, muted} in the source's beats. `values` may hold those of the item or the take.
function t.item(track, start, finish, notes, values)
  local item, source = t.blank_item(), new("PCM_source", { ppq = PPQ, notes = {}, controls = {}, texts = {} })
  local take = t.blank_take(item)
  for index, note in ipairs(notes) do
    source.notes[index] = { note[1] * PPQ, (note[1] + note[2]) * PPQ, note[3], 90, note[4] or false }
  end
  item.D_POSITION, item.D_LENGTH, item.B_LOOPSRC = t.seconds(start), t.seconds(finish) - t.seconds(start), 0
  item.takes, item.active, take.source, source.beats = { take }, take, source, finish - start
  for key, value in pairs(values or {}) do (take[key] and take or source[key] and source or item)[key] = value end
  table.insert(t.track(track).items, item)
  return item
end

-- All of an audio file that lasts `seconds`. `values` are as for `t.item`.
function t.sound(track, start, path, seconds, values)
  local item = t.item(track, start, t.beat(t.seconds(start) + seconds), {}, values)
  item.active.source = new("PCM_source", { path = path, seconds = seconds })
  return item
end

function t.song_beat(take, ticks)
  local start = t.beat(take.item.D_POSITION)
  local offset = t.beat(take.item.D_POSITION + take.D_STARTOFFS) - start
  return start + (ticks / take.source.ppq - offset) / take.D_PLAYRATE
end

local function read_midi(bytes, source)
  local format, ppq = string.unpack(">i2xxi2", bytes, 9)
  assert(format == 0, "a file of several tracks would make REAPER ask a question")
  local position, now, status, held = 23, 0, nil, {}
  local function byte() position = position + 1 return bytes:byte(position - 1) end
  local function number()
    local value, part = 0, 128
    while part >= 128 do part = byte() value = value << 7 | part & 127 end
    return value
  end
  source.ppq, source.notes, source.controls, source.texts = ppq, {}, {}, {}
  while position <= #bytes do
    now = now + number()
    if bytes:byte(position) >= 128 then status = byte() end
    if status == 0xFF then
      local kind, length = byte(), number()
      if kind == 5 then table.insert(source.texts, { now, kind, bytes:sub(position, position + length - 1) }) end
      position = position + length
    elseif status & 0xE0 == 0xC0 then
      byte()
    else
      local pitch, velocity = byte(), byte()
      if status & 0xF0 == 0x90 and velocity > 0 then
        held[pitch] = { now, now, pitch, velocity, false }
        table.insert(source.notes, held[pitch])
      elseif status & 0xE0 == 0x80 then
        held[pitch][2] = now
      end
    end
  end
  source.beats = now / ppq
end

function t.source(path)
  local file = io.open(path, "rb")
  if not file then return nil end
  local bytes, source = file:read(path:find("%.wav$") and 12 or "a"), new("PCM_source", { path = path })
  file:close()
  if bytes:sub(1, 4) == "MThd" then read_midi(bytes, source) else assert(bytes:sub(9, 12) == "WAVE") end
  return source
end

-- What a user would see on a track.
function t.view(name)
  local items = {}
  for _, track in ipairs(t.project.tracks) do
    for _, item in ipairs(track.P_NAME == name and track.items or {}) do
      local take, notes, lyrics = item.active, {}, {}
      for i, n in ipairs(take.source.notes or {}) do notes[i] = { t.song_beat(take, n[1]), n[3] } end
      for i, text in ipairs(take.source.texts or {}) do lyrics[i] = { t.song_beat(take, text[1]), text[3] } end
      table.insert(items, {
        seconds = item.D_POSITION, start = t.beat(item.D_POSITION), finish = t.beat(item.D_POSITION + item.D_LENGTH),
        muted = item.B_MUTE ~= 0, loops = item.B_LOOPSRC ~= 0, takes = #item.takes, name = take.P_NAME,
        path = take.source.path, offset = take.D_STARTOFFS, fades = { item.D_FADEINLEN, item.D_FADEOUTLEN },
        notes = notes, lyrics = lyrics,
      })
    end
  end
  return items
end

return t
