#pragma once

// An invitation travels in an environment variable or an agent's options, as hexadecimal text.

#include <bit>
#include <charconv>
#include <optional>
#include <string_view>

#include "channel/protocol.h"

namespace jitprof::channel {

using InvitationBytes = std::array<uint8_t, sizeof(Invitation)>;
using InvitationText = std::array<char, 2 * sizeof(Invitation)>;

inline InvitationText encode_invitation(const Invitation& invitation) {
  InvitationText text{};
  char* next = text.data();
  for (const uint8_t byte : std::bit_cast<InvitationBytes>(invitation)) {
    for (const int digit : {byte >> 4, byte & 15}) *next++ = "0123456789abcdef"[digit];
  }
  return text;
}

/// Nullopt for any other text, and for another version's invitation.
inline std::optional<Invitation> decode_invitation(std::string_view text) {
  InvitationBytes bytes{};
  if (text.size() != 2 * bytes.size()) return std::nullopt;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char* digits = text.data() + 2 * i;
    if (std::from_chars(digits, digits + 2, bytes[i], 16).ptr != digits + 2) return std::nullopt;
  }
  const auto invitation = std::bit_cast<Invitation>(bytes);
  const bool is_valid = invitation.version == kVersion && std::has_single_bit(invitation.orders.ring_size);
  return is_valid ? std::optional(invitation) : std::nullopt;
}

}  // namespace jitprof::channel
