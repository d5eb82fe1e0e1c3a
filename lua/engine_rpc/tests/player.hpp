// One player's two components, joined by a wire.

#pragma once

#include "state.hpp"
#include "wire.hpp"

class Player {
 public:
  Player(Wire& wire, State& server, State& client, int32_t uid) : wire_(wire) {
    tidewire::Rpcs up, down;
    up.Request = [this](int32_t id, int32_t replyId, std::string_view bytes) {
      wire_.Reliable([this, id, replyId, copy = std::string(bytes)] {
        if (onServer_) Check(onServer_->OnRequest(id, replyId, copy));
      });
    };
    down.Reply = [this](int32_t id, int32_t replyId, int32_t error, std::string_view bytes) {
      wire_.Reliable([this, id, replyId, error, copy = std::string(bytes)] {
        if (onClient_) Check(onClient_->OnReply(id, replyId, error, copy));
      });
    };
    down.Push = [this](int32_t id, bool unreliable, std::string_view bytes) {
      const auto deliver = [this, id, unreliable, copy = std::string(bytes)] {
        if (onClient_) Check(onClient_->OnPush(id, unreliable, copy));
      };
      unreliable ? wire_.Unreliable(deliver) : wire_.Reliable(deliver);
    };
    onServer_ = Spawn(server, down);
    onClient_ = Spawn(client, up);
    Check(onServer_->SetUid(uid));
  }

  void Disconnect() {
    Destroy(onClient_);
    wire_.Reliable([this] { Destroy(onServer_); });
  }

 private:
  using Owned = std::unique_ptr<tidewire::Component>;

  static Owned Spawn(State& state, const tidewire::Rpcs& rpcs) {
    auto component = std::make_unique<tidewire::Component>(rpcs);
    Check(component->Create(state.get()));
    Check(component->BeginPlay());
    return component;
  }

  static void Destroy(Owned& component) {
    Check(component->EndPlay());
    component.reset();
  }

  Wire& wire_;
  Owned onServer_, onClient_;
};
