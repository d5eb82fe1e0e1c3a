DS.Rooms:RegisterMessage(MessageEnum.E_STEP, {}, function(_, _, step, reply)
  reply(0, MessageEnum.E_STEP, step)
end)

DS.Network:RegisterMessage(MessageEnum.E_OPEN, {}, function(_, _, job, reply)
  for index = 1, job.count do
    assert(DS:CreateRoom("listener", { isLast = index == job.count }, { Public = true }))
  end
  reply(0)
end)

DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, job, reply)
  local endsAt, sent, running = Clock:Now() + job.seconds * 1000, 0, job.count
  for _ = 1, job.count do
    Async(function()
      while Clock:Now() < endsAt do
        sent = sent + 1
        local sequence = sent
        local code, step =
          DS.Rooms:Request("host", MessageEnum.E_STEP, { sequence = sequence, x = 1.5, z = 2.5 })
        assert(code == 0 and step.sequence == sequence)
      end
      running = running - 1
      if running == 0 then
        reply(0, MessageEnum.E_ASK, { count = sent })
      end
    end)
  end
end)

local published, onBurstHeard = 0, function() end

DS.Topics:Subscribe("heard", {}, function()
  onBurstHeard()
end)

DS.Network:RegisterMessage(MessageEnum.E_PUBLISH, {}, function(_, _, job, reply)
  local endsAt, before = Clock:Now() + job.seconds * 1000, published
  function onBurstHeard()
    if Clock:Now() >= endsAt then
      return reply(0, MessageEnum.E_PUBLISH, { count = published - before })
    end
    for index = 1, job.count do
      published = published + 1
      DS.Topics:Publish(
        "news",
        { sequence = published, text = "a line of chat", endsBurst = index == job.count }
      )
    end
  end
  onBurstHeard()
end)
