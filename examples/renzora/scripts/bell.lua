local TIDES = 'data/tides.json'

---@param strength integer 1 or 2
function ring(strength)
    -- play_sound("sfx/horn.wav") was too loud
    play_sound("sfx/bell_" .. strength .. ".wav")
end

---@return string
function tide_table()
    return TIDES
end
