local frames = 0

function OnStart()
  View.OnKey(function(n)
    local _, reply = Client.Network:Request(MessageEnum.E_ASK, { n = n })
    View.Show(reply.n)
  end)
  Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news)
    assert(news.n ~= 13, "the client is broken")
  end)
end

function Update()
  frames = frames + 1
end
