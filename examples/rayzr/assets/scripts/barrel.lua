local tide = require("tide")

local barrel = {}

function barrel.lift(seconds)
  return tide.height(seconds) * 0.5
end

return barrel
