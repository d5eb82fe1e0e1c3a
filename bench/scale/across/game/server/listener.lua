local heard = 0

function OnStart(options)
  DS.Topics:Subscribe("news", {}, function(_, news)
    heard = heard + 1
    assert(news.sequence == heard)
    if news.endsBurst and options.isLast then
      DS.Topics:Publish("heard", true)
    end
  end)
end
