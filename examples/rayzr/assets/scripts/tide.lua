local tide = {}

function tide.height(seconds)
  return 12 * math.cos(seconds / 4)
end

return tide
