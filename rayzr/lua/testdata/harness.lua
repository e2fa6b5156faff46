-- Runs cases the same way in gamepak and in Lua 5.4. Each prints one line.

---Formats values so that 1 and 1.0, which only Lua 5.4 tells apart, look the same.
---@param ... any
---@return string
local function show(...)
  local words = {}
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    if type(value) == "number" then
      words[i] = value ~= value and "nan" or ("%.14g"):format(value + 0)
    elseif type(value) == "string" then
      words[i] = '"' .. value:gsub("[^ -~]", function(c) return "\\" .. c:byte() end) .. '"'
    else
      words[i] = (value == nil or type(value) == "boolean") and tostring(value) or type(value)
    end
  end
  return table.concat(words, " ")
end

---Prints what a chunk logs and returns. The wording of errors differs, so only their occurrence is shown.
---@param source string
function case(source)
  local words = {}
  local function log(...) words[#words + 1] = show(...) end
  local chunk = load(source, "=case", "t", setmetatable({log = log}, {__index = _G}))
  if not chunk then
    words[1] = "syntax error"
  elseif not pcall(function() log(chunk()) end) then
    words[#words + 1] = "error"
  end
  print(table.concat(words, "; "))
end
