local door = { locked = true }

function door:touch(player)
  if self.locked and not player:has("key") then
    return player:say("door.locked")
  end
  self.locked = false
  player:say("door.open")
end

return door
