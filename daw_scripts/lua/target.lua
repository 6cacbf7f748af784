-- What a job is for: a span of beats and its clips, and whether they still lie where they did.
local import = ...
local host = import("host")

local Target = { VOCAL = "Songbridge vocal", GUIDE = "Songbridge guide" }
Target.__index = Target

local NEAR = 1e-3 -- beats, or seconds
local FAR = 64 -- beats within which a melody is looked for, and continued
local REWORKS = { redo = true, continue = true, vary = true, harmony = true, export = true }
local PROBES = 16 -- places at which the tempo map is compared

local function those(clips, test)
  local kept = {}
  for _, clip in ipairs(clips) do
    if test(clip) then kept[#kept + 1] = clip end
  end
  return kept
end

local function preferring(clips, test)
  local kept = those(clips, test)
  return #kept > 0 and kept or clips
end

local function is_selected(clip) return clip.selected end
local function is_heard(clip) return not (clip.muted or clip.track_muted) end
local function is_ours(clip) return clip.track:find("^Songbridge ") end
local function is_harmony(clip) return clip.track:find("^Songbridge harmony") end

local function on_one_track(clips)
  return #clips > 0 and #those(clips, function(clip) return clip.track_number ~= clips[1].track_number end) == 0
end

local function overlapping(start, finish)
  return function(clip) return not start or (clip.start < finish - NEAR and clip.finish > start + NEAR) end
end

local function span_of(clips)
  local start, finish = math.huge, 0
  for _, clip in ipairs(clips) do start, finish = math.min(start, clip.start), math.max(finish, clip.finish) end
  return start, finish
end

-- `edited` is the number of the track whose audio is to be edited.
local function new(start, finish, clips, edited)
  local fields = { project = host.project(), start = math.max(start, 0), finish = finish, clips = clips }
  local target = setmetatable(fields, Target)
  target.edited = edited
  target.landmarks = target:measure()
  return target
end

-- All the audio of one track, for the sound of its singer, and whatever else plays in the span, for its harmony.
local function to_edit(start, finish)
  local all = host.clips()
  local sounds = those(all, function(clip) return clip.is_audio and not clip.muted end)
  local chosen = those(sounds, is_selected)
  if not start and #chosen == 0 then return nil end
  if #chosen == 0 then chosen = those(sounds, function(clip) return clip.track_selected end) end
  if #chosen == 0 then chosen = those(those(sounds, is_heard), overlapping(start, finish)) end
  if not on_one_track(chosen) then error("Select the audio to edit, on one track.", 0) end
  if not start then start, finish = span_of(chosen) end
  local edited, inside = chosen[1].track_number, overlapping(start, finish)
  return new(start, finish, those(all, function(clip)
    if clip.track_number == edited then return clip.is_audio and not clip.muted end
    return is_heard(clip) and inside(clip) and not is_ours(clip)
  end), edited)
end

-- The melody's clips in the span, whole, and whatever plays with them or with the bars that are to follow.
local function to_rework(start, finish, further)
  local all = host.clips()
  local near = overlapping(start and start - further, finish)
  local notes = those(those(all, near), function(clip) return not (clip.is_audio or clip.muted) end)
  local chosen = those(notes, is_selected)
  if not start and #chosen == 0 then return nil end
  if #chosen == 0 then chosen = preferring(notes, function(clip) return clip.track_selected end) end
  chosen = preferring(chosen, function(clip) return clip.track == Target.VOCAL end)
  if not on_one_track(chosen) then error("Select the melody, on one track.", 0) end
  local melody = chosen[1].track_number
  if start then chosen = those(notes, function(clip) return clip.track_number == melody end) end
  local first, last = span_of(chosen)
  local reach = math.max(last, finish or 0) + further
  for _, clip in ipairs(those(those(all, is_heard), overlapping(math.min(first, start or first), reach))) do
    if clip.track_number ~= melody and not is_ours(clip) then chosen[#chosen + 1] = clip end
  end
  local target = new(start or first, finish or last, chosen)
  target.melody, target.reach = melody, reach
  return target
end

-- The selected clips, or else all that play in the time selection. Returns nil if there is neither.
function Target.selected(command)
  local is_draft, start, finish = command == "draft", host.time_selection()
  if command == "edit" then return to_edit(start, finish) end
  if REWORKS[command] then return to_rework(start, finish, command == "continue" and FAR or 0) end
  local clips = those(those(host.clips(), overlapping(start, finish)), function(clip)
    return clip.track ~= Target.GUIDE and not (is_draft and (clip.track == Target.VOCAL or is_harmony(clip)))
  end)
  clips = start and preferring(clips, is_selected) or those(clips, is_selected)
  if not start and #clips == 0 then return nil end
  if is_draft then
    clips = those(clips, is_heard)
  else -- a melody's track is often muted, so that only the guide is heard
    clips = those(clips, function(clip) return not clip.muted end)
    clips = preferring(clips, function(clip) return clip.track_selected end)
    clips = preferring(clips, function(clip) return not clip.is_audio end)
    clips = preferring(clips, function(clip) return not is_harmony(clip) end)
  end
  clips = preferring(clips, function(clip) return clip.soloed end)
  if #clips == 0 then error("Nothing can be heard in the selection; select clips that are not muted.", 0) end
  if not start then start, finish = span_of(clips) end
  return new(start, finish, clips)
end

-- For a take from the panel: the tempo map as far as `reach`, and for an edit, the audio of the track "NUMBER: NAME".
function Target.to_place(reach, track)
  local number, name = (track or ""):match("^(%d+): (.*)$")
  local clips = those(host.clips(), function(clip) return clip.is_audio and not clip.muted and clip.track == name end)
  clips = preferring(clips, function(clip) return clip.track_number == tonumber(number) end)
  return new(0, reach, clips, clips[1] and clips[1].track_number)
end

-- It changes whenever a capture would, but for notes that are edited in a host that counts no revisions.
function Target:outline()
  local parts = { self.project, host.revision() or 0, self.start, self.finish, table.concat(self.landmarks, " ") }
  for _, clip in ipairs(self.clips) do parts[#parts + 1] = table.concat({ clip.id, clip.start, clip.finish }, " ") end
  return table.concat(parts, "\n")
end

-- A clip of the track that is to be edited.
function Target:anchor()
  return those(self.clips, function(clip) return clip.track_number == self.edited end)[1]
end

-- Once an edit is written, it is the clips as they are now that must stay put. More takes are of the old audio.
function Target:settle(edited)
  self.edited, self.clips = edited, those(host.clips(), function(clip) return clip.track_number == edited end)
end

function Target:measure()
  local landmarks = {}
  for probe = 0, PROBES do
    local beat = self.start + (self.finish - self.start) * probe / PROBES
    local _, numerator, denominator = host.bar(beat)
    table.move({ host.seconds(beat), numerator, denominator }, 1, 3, #landmarks + 1, landmarks)
  end
  return landmarks
end

-- The same place as it is now, or nil if its clips or the tempo map have moved.
function Target:refreshed()
  if host.project() ~= self.project then return nil end
  local present, clips, edited, melody = {}, {}, nil, nil
  for _, clip in ipairs(host.clips()) do present[clip.id] = clip end
  for index, clip in ipairs(self.clips) do
    local now = present[clip.id]
    if not now or math.abs(now.start - clip.start) > NEAR or math.abs(now.finish - clip.finish) > NEAR then
      return nil
    end
    clips[index] = now
    if clip.track_number == self.edited then edited = now.track_number end
    if clip.track_number == self.melody then melody = now.track_number end
  end
  local target = new(self.start, self.finish, clips, edited)
  target.captured, target.melody, target.reach = self.captured, melody, self.reach
  for index, value in ipairs(self.landmarks) do
    if math.abs(target.landmarks[index] - value) > NEAR then return nil end
  end
  return target
end

-- Whether an earlier result, from `start` to `finish`, is another take of the same place as the new `clips`.
function Target.is_replaced(start, finish, clips)
  local overlap = math.min(finish, clips["end"]) - math.max(start, clips.start)
  return overlap > math.min(clips.margin + NEAR, finish - start - NEAR, clips["end"] - clips.start - NEAR)
end

return Target
