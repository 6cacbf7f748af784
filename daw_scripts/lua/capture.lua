-- A target as the JSON that the daemon reads. Ardour has no coroutines, so the work is a queue of small steps.
local import = ...
local host = import("host")

local STEP = 0.25 -- beats between the places where the tempo map is read
local BEYOND = 8 -- beats after the selection that a result may reach
local MOST_BEATS = 20000
local BATCH = 40 -- steps between looks at the clock

local function quoted(text)
  return '"' .. text:gsub('[%c"\\]', function(character) return ("\\u%04x"):format(character:byte()) end) .. '"'
end

-- Not "%f", which writes a decimal comma in some locales.
local function number(value) return ("%de-6"):format(math.floor(value * 1e6 + 0.5)) end

local Capture = {}
Capture.__index = Capture

function Capture.new(target)
  if target.finish > MOST_BEATS then error("The selection lies past beat 20,000; move it earlier.", 0) end
  local self = setmetatable({ target = target, seconds = {}, meters = {}, clips = {}, sounds = {} }, Capture)
  self.last_beat = (target.reach or target.finish) + BEYOND
  self.steps, self.revision = { self:tempo_step(), self:meter_step() }, host.revision()
  for _, clip in ipairs(target.clips) do
    table.insert(self.steps, clip.is_audio and self:sound_step(clip) or self:clip_step(clip))
  end
  return self
end

-- Each step returns true once it has nothing left to do.
function Capture:tempo_step()
  return function()
    local beat = #self.seconds * STEP
    self.seconds[#self.seconds + 1] = "[" .. number(beat) .. "," .. number(host.seconds(beat)) .. "]"
    return beat >= self.last_beat
  end
end

function Capture:meter_step()
  local beat = 0
  return function()
    local bar_end, numerator, denominator = host.bar(beat)
    self.meters[#self.meters + 1] = ("[%s,%d,%d]"):format(number(beat), numerator, denominator)
    beat = bar_end
    return beat >= self.last_beat
  end
end

function Capture:clip_step(clip)
  local notes, pedal, lyrics, facts, read_next = {}, {}, {}, nil, nil
  local add = {}
  function add.note(start, finish, pitch, velocity, channel)
    notes[#notes + 1] = ("[%s,%s,%d,%d,%d]"):format(number(start), number(finish), pitch, velocity, channel)
  end
  function add.pedal(beat, value, channel) pedal[#pedal + 1] = ("[%s,%d,%d]"):format(number(beat), value, channel) end
  function add.lyric(beat, text) lyrics[#lyrics + 1] = ("[%s,%s]"):format(number(beat), quoted(text)) end
  return function()
    if not facts then facts, read_next = host.open(clip) end
    if read_next(add) then return false end
    self.clips[#self.clips + 1] = table.concat({
      '{"track":', quoted(clip.track), ',"track_number":', clip.track_number,
      ',"start":', number(clip.start), ',"end":', number(clip.finish), ',"shift":', number(facts.shift),
      ',"loop":', facts.loop and ("[%s,%s]"):format(number(facts.loop[1]), number(facts.loop[2])) or "null",
      ',"transpose":', facts.transpose or 0, ',"opaque":', tostring(facts.opaque or false),
      ',"chosen":', tostring(clip.track_number == self.target.melody), ',"notes":[', table.concat(notes, ","),
      '],"pedal":[', table.concat(pedal, ","), '],"lyrics":[', table.concat(lyrics, ","), "]}",
    })
    return true
  end
end

function Capture:sound_step(clip)
  return function()
    local facts, paths = host.sound(clip), {}
    for index, path in ipairs(facts.files) do paths[index] = quoted(path) end
    self.sounds[#self.sounds + 1] = table.concat({
      '{"track":', quoted(clip.track_number .. ": " .. clip.track), ',"files":[', table.concat(paths, ","),
      '],"start":', number(facts.start), ',"length":', number(facts.length), ',"offset":', number(facts.offset),
      ',"gain":', number(facts.gain), ',"opaque":', tostring(facts.opaque or false), ',"plain":', tostring(facts.plain),
      ',"chosen":', tostring(clip.track_number == self.target.edited), "}",
    })
    return true
  end
end

-- Returns the JSON once all is read, and until then nil.
function Capture:advance(deadline)
  while self.steps[1] do
    for _ = 1, BATCH do
      if self.steps[1]() then
        table.remove(self.steps, 1)
        break
      end
    end
    if host.now() > deadline then return nil end
  end
  local markers = {}
  for index, marker in ipairs(host.markers()) do
    markers[index] = ("[%s,%s]"):format(number(marker.beat), quoted(marker.name))
  end
  return table.concat({
    '{"start":', number(self.target.start), ',"end":', number(self.target.finish),
    ',"seconds":[', table.concat(self.seconds, ","), '],"meters":[', table.concat(self.meters, ","),
    '],"markers":[', table.concat(markers, ","), '],"clips":[', table.concat(self.clips, ","),
    '],"sounds":[', table.concat(self.sounds, ","), "]}",
  })
end

return Capture
